# Named entities from latent states alone: no capitals, spelling, word lists or background.
task: tagging

auction:
  passes: [0.25, 0.25]  # The second pass is for the context of the fit.
  batch: 200
  ridge: 1
  sample: 40000

features:
  state:     {use: states, options: {spelling: false}}
  near:      {use: window, options: {group: state, offsets: [-1, 1]}}
  far:       {use: window, options: {group: state, offsets: [-2, 2]}}
  sentence:  {use: smooth, options: {group: state, lengths: [4]}}
  topic:     {use: smooth, options: {group: state, lengths: [50], within: document}}
  elsewhere: {use: mentions, options: {group: near}}

experts:
  state:   {use: raw, options: {group: [state, near], bundle: 50}}
  around:  {use: raw, options: {group: [far, sentence, topic, elsewhere], bundle: 50}}
  kernel:  {use: kernel, options: {group: state, centres: 500, bundle: 50, standardize: false}}
  pairs:   {use: interactions, options: {group: state, other: near, pairs: matching, bundle: 50}}
  context: {use: context, from_pass: 2}

model:
  lowercase: true
