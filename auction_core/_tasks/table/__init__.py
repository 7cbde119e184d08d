"""Tables: a response, and columns of numbers, factors and dates."""
