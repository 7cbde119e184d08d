# A tariff or a scorecard: a base, and tables of bands and groups that are the whole model.
task: table

model: {tables: true}

auction:
  # Each pass allows higher bids than the last, so that the strongest effects enter first.
  passes: [1e-40, 1e-12, 1e-5, 0.01, 0.05]
  revisit: true
  royalty: 0.8
  ridge: 0.1
  max_terms: 150
  remainder: false

features:
  numbers: {use: numbers}
  factors: {use: factors, options: {min_count: 10}}
  gaps:    {use: missing}

experts:
  trends:
    use: trends
    options: {group: numbers}
    share: 4
    income: payouts
    bidder: {use: finite}
  levels:
    use: raw
    options: {group: [factors, gaps]}
    share: 3
    income: payouts
    bidder: {use: finite}
  edges:
    use: edges
    options: {group: numbers}
    share: 2
    income: payouts
    order: oldest
    bidder: {use: finite}
  crossings:
    use: crossings
    from_pass: 3
    share: 1
    income: payouts
    order: oldest
    bidder: {use: finite}
