# Each accepted term starts its own copy of `ratios` and of `partners`, with a part of its payout.
# A copy offers only what builds on that term, so a barren term cannot spend another's wealth.
task: table

auction: {ridge: 0.1}

features:
  inputs: {use: columns}
  tamed:  {use: tamed}

experts:
  raw:      {use: raw, options: {group: [tamed, inputs]}, bidder: {use: finite}}
  ratios:   {use: example.ratios, options: {partners: all}, income: payouts, spawn: true}
  partners: {use: products, options: {group: inputs}, income: payouts, spawn: true}
