# A number or a class from a table of numbers, factors and dates.
task: table

auction:
  passes: [1e-60, 1e-25, 1e-12, 1e-7, 1e-4, 0.01]
  royalty: 0.8
  ridge: 0.1
  max_terms: 150

features:
  inputs: {use: columns}
  tamed:  {use: tamed}
  dates:  {use: dates}

experts:
  raw:
    use: raw
    share: 6
    revisit: true
    bidder: {use: finite}
    options: {group: [inputs, tamed, dates]}
  segments: {use: segments, income: payouts, revisit: true, bidder: {use: finite}}
  products: {use: products, income: payouts, revisit: true, bidder: {use: finite}}
  reach:
    use: products
    income: payouts
    revisit: true
    bidder: {use: finite}
    options: {group: inputs, degree: 2}
  bumps: {use: bumps, income: payouts, revisit: true, bidder: {use: finite}}
