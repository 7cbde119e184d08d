"""The final fit of a tariff: the accepted terms as tables, and a value for each cell."""
