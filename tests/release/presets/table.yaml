# A number or a class from a table of numbers, factors and dates.
task: table

auction:
  # Each pass allows higher bids than the last, so that the strongest effects enter first.
  passes: [1e-60, 1e-25, 1e-12, 1e-7, 1e-4, 0.01]
  royalty: 0.8
  ridge: 0.1
  max_terms: 150

features:
  inputs: {use: columns}
  tamed:  {use: tamed}
  dates:  {use: dates}
  spikes: {use: spikes}

experts:
  raw:
    use: raw
    options: {group: [inputs, tamed, dates, spikes]}
    share: 7
    income: payouts
    revisit: true
    bidder: {use: finite}
  squares:
    use: polynomials
    options: {group: inputs, degree: 2}
    from_pass: 3
    revisit: true
    bidder: {use: finite}
  pairs:
    use: interactions
    options: {group: inputs, centered: 30}
    from_pass: 4
    revisit: true
    bidder: {use: finite}
  splines:
    use: splines
    options: {group: inputs}
    share: 1
    income: payouts
    from_pass: 5
    revisit: true
    bidder: {use: finite}
  segments: {use: segments, income: payouts, revisit: true, bidder: {use: finite}}
  products: {use: products, income: payouts, revisit: true, bidder: {use: finite}}
  partners:
    use: products
    options: {group: inputs, degree: 2}
    income: payouts
    revisit: true
    bidder: {use: finite}
  bumps: {use: bumps, income: payouts, revisit: true, bidder: {use: finite}}
  kernels:
    use: kernel_scavenger
    options: {source: accepted, growth: 1.2, companions: inputs, limit: 24, centers: 100}
    income: payouts
    from_pass: 5
    revisit: true
    bidder: {use: finite}
