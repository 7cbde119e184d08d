# Named entities from latent states alone: no capitals, spelling, word lists or background.
task: tagging
data: {prefer: spans}

auction:
  passes: [0.05, 0.05]  # The second pass is for the context of the fit.
  batch: 200
  ridge: 1
  sample: 20000
  fallback: [state, near]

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
  state:   {use: learned, options: {group: [state, near]}}
  # The first two columns: whether the dictionary knows the word, and its count.
  usage:   {use: learned, options: {group: usages, limit: 2}}
  around:  {use: learned, options: {group: [far, sentence, topic, elsewhere]}}
  kernel:  {use: kernel, options: {group: state, centers: 800, bundle: 800, standardize: false}}
  context: {use: context, from_pass: 2}

model:
  lowercase: true
  dropout: 0.1
  ridge: 0.3
  margin: 2
