"""Tables and labelled documents: a row for each case."""
