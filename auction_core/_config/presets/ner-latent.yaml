# Named entities from latent states alone: no capitals, spelling, word lists or background.
task: tagging
data: {prefer: spans}

auction:
  passes: [0.25, 0.25]  # The second pass is for the context of the fit.
  batch: 200
  ridge: 1
  sample: 20000

features:
  state:     {use: states, options: {spelling: false}}
  near:      {use: window, options: {group: state, offsets: [-1, 1]}}
  far:       {use: window, options: {group: state, offsets: [-2, 2]}}
  sentence:  {use: smooth, options: {group: state, lengths: [4]}}
  topic:     {use: smooth, options: {group: state, lengths: [50], within: document}}
  elsewhere: {use: mentions, options: {group: near}}
  usage:     {use: usage}
  usages:    {use: window, options: {group: usage, offsets: [0, -1, 1]}}

experts:
  state:   {use: raw, options: {group: [state, near], bundle: 100}}
  # The first two columns: whether the dictionary knows the word, and its count.
  usage:   {use: raw, options: {group: usages, bundle: whole, limit: 2}}
  around:  {use: raw, options: {group: [far, sentence, topic, elsewhere], bundle: 100}}
  kernel:  {use: kernel, options: {group: state, centers: 800, bundle: 800, standardize: false}}
  context: {use: context, from_pass: 2}

model:
  lowercase: true
  dropout: 0.1
  recall_bias: 0.5
