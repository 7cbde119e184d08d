# A number or a class from a table of numbers, factors and dates.
task: table

auction:
  # Each pass allows higher bids than the last, so that the strongest effects enter first.
  passes: [1e-60, 1e-25, 1e-12, 1e-7, 1e-4, 0.01, 0.01, 0.01, 0.01]
  revisit: true
  royalty: 0.8
  ridge: 0.1
  max_terms: 150

features:
  inputs: {use: columns, options: {reach: 0.1}}
  tamed:  {use: tamed, options: {reach: 0.1}}
  dates:  {use: dates}
  spikes: {use: spikes}

experts:
  # Effects that are too weak to pass alone may pass together. If they do not, this model of all the
  # columns is still the remainder, at the weight that held-out rows support.
  dense:
    use: dense_ridge
    options: {group: [inputs, tamed, dates, spikes]}
    share: 2
    from_pass: 6
    max_rows: 100000
    revisit: false
    bidder: {use: finite}

  # Main effects: each column as it is, then as a curve or as pooled levels.
  raw:
    use: raw
    options: {group: [inputs, tamed, dates, spikes]}
    share: 7
    income: payouts
    bidder: {use: finite}
  squares:
    use: polynomials
    options: {group: inputs, degree: 2}
    from_pass: 4
    bidder: {use: finite}
  splines:
    use: curves
    options: {group: [inputs, dates]}
    share: 2
    income: payouts
    from_pass: 5
    revisit: false
    bidder: {use: finite}
  pooled:
    use: pooled_curves
    options: {group: [inputs, dates]}
    share: 1
    income: payouts
    from_pass: 6
    revisit: false
    bidder: {use: geometric, options: {rate: 0.5}}

  # Two columns at a time: as a product, then as a surface. On many rows, trying formulas one
  # by one costs far more than it adds.
  pairs:
    use: interactions
    options: {group: inputs, centered: 30}
    from_pass: 7
    max_rows: 100000
    revisit: false
    bidder: {use: finite}
  products:
    use: products
    options: {degree: 2}
    income: payouts
    from_pass: 7
    max_rows: 100000
    revisit: false
    bidder: {use: finite}
  partners:
    use: products
    options: {group: inputs, degree: 2}
    income: payouts
    from_pass: 7
    max_rows: 100000
    revisit: false
    bidder: {use: finite}
  surfaces:
    use: surfaces
    options: {group: [inputs, dates]}
    share: 1
    income: payouts
    from_pass: 8
    revisit: false
    bidder: {use: geometric, options: {rate: 0.5}}

  # What is too sharp, or in too many columns, for those.
  segments: {use: segments, income: payouts, from_pass: 9, max_rows: 100000, bidder: {use: finite}}
  bumps: {use: bumps, income: payouts, from_pass: 9, max_rows: 100000, bidder: {use: finite}}
  kernels:
    use: kernel_scavenger
    options:
      {source: accepted, growth: 1.2, companions: inputs, limit: 24, centers: 100, named: true}
    income: payouts
    from_pass: 9
    max_rows: 100000
    bidder: {use: finite}
