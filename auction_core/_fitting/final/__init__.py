"""Final fits: coefficients for the accepted terms, starting from the auction's."""
