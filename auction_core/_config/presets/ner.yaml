# Named entities in ordinary, cased text.
task: tagging
data: {prefer: spans}

auction:
  passes: [0.25, 0.25]  # The second pass is for the context of the fit.
  batch: 200
  ridge: 1
  sample: 20000

features:
  state:     {use: states}
  near:      {use: window, options: {group: state, offsets: [-1, 1]}}
  far:       {use: window, options: {group: state, offsets: [-2, 2]}}
  sentence:  {use: smooth, options: {group: state, lengths: [4]}}
  topic:     {use: smooth, options: {group: state, lengths: [50], within: document}}
  elsewhere: {use: mentions, options: {group: near}}
  usage:     {use: usage}
  usages:    {use: window, options: {group: usage, offsets: [0, -1, 1]}}
  word:      {use: indicators, options: {forms: [lower]}}
  words:     {use: window, options: {group: word, offsets: [0, -1, 1, -2, 2]}}
  shape:     {use: indicators, options: {forms: [shape]}}
  shapes:    {use: window, options: {group: shape, offsets: [0, -1, 1, -2, 2]}}
  patterns:
    use: ngrams
    options: {group: shape, offsets: [[-1, 0], [0, 1], [-1, 0, 1], [-2, -1, 0], [0, 1, 2]]}
  affixes:
    use: indicators
    options: {forms: [suffix2, suffix3, suffix4, prefix2, prefix3, prefix4]}

experts:
  shape:   {use: raw, options: {group: [shapes, patterns], limit: 10}}
  usage:   {use: raw, options: {group: usages, bundle: whole}}
  state:   {use: raw, options: {group: [state, near], bundle: 100}}
  around:  {use: raw, options: {group: [far, sentence, topic, elsewhere], bundle: 100}}
  context: {use: context, from_pass: 2}

model:
  # The first three matter only on small data, where too little can pass a test.
  background: [state, near, usages, words, shapes, patterns, affixes]
