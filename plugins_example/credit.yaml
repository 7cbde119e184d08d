# A small, quick config for credit data with the ratios and the reserve.
# auction fit loans.csv --config credit.yaml -o loans.model
task: table

auction: {ridge: 0.1}

features:
  inputs: {use: columns}
  tamed:  {use: tamed}
  spikes: {use: spikes}

experts:
  raw:
    use: raw
    options: {group: [tamed, inputs, spikes]}
    bidder: {use: finite}
  ratios:
    use: example.ratios
    options: {partners: all}
    income: payouts
    bidder: {use: example.reserve}
