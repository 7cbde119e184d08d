# Named entities with a frozen pretrained encoder. It needs the extra `encoder`.
task: tagging
data: {prefer: spans}

auction:
  batch: 200
  ridge: 1
  sample: 20000
  fallback: [encoder, state, shapes, affixes]

features:
  encoder:   {use: encoder, options: {model: FacebookAI/roberta-base, layers: [0.75, 0.5]}}
  elsewhere: {use: mentions, options: {group: encoder}}
  state:     {use: states}
  usage:     {use: usage}
  word:      {use: indicators, options: {forms: [lower]}}
  shape:     {use: indicators, options: {forms: [shape]}}
  shapes:    {use: window, options: {group: shape, offsets: [0, -1, 1]}}
  affixes:
    use: indicators
    options: {forms: [suffix2, suffix3, suffix4, prefix2, prefix3, prefix4]}

experts:
  layers: {use: learned, share: 2, options: {group: encoder, apart: true}}
  around: {use: learned, options: {group: elsewhere, apart: true}}
  state:  {use: learned, options: {group: [state, usage]}}
  words:  {use: learned, options: {group: [word, affixes, shapes]}}

model:
  dropout: 0.4
  ridge: 0.3
  margin: 2
