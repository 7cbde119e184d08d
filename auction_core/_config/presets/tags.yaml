# A label for every token, such as its part of speech.
task: tagging
data: {prefer: labels}

auction:
  passes: [0.05]
  batch: 200
  ridge: 1
  sample: 20000
  fallback: [state, domain, usage, words, pairs, shapes, patterns, affixes]

features:
  state:  {use: states}
  near:   {use: window, options: {group: state, offsets: [-1, 1, -2, 2]}}
  domain: {use: more_states}  # Empty without --unlabelled or --dictionary.
  usage:  {use: usage}
  word:   {use: indicators, options: {forms: [lower]}}
  words:  {use: window, options: {group: word, offsets: [0, -1, 1, -2, 2]}}
  pairs:  {use: ngrams, options: {group: word, offsets: [[-1, 0], [0, 1]]}}
  shape:  {use: indicators, options: {forms: [shape]}}
  shapes: {use: window, options: {group: shape, offsets: [0, -1, 1]}}
  patterns: {use: ngrams, options: {group: shape, offsets: [[-1, 0], [0, 1], [-1, 0, 1]]}}
  affixes:
    use: indicators
    options: {forms: [exact, suffix1, suffix2, suffix3, suffix4, prefix1, prefix2, prefix3, prefix4]}

experts:
  # Spelling bids first, as it is what carries over to unseen words.
  shape:  {use: learned, share: 4, options: {group: [shapes, patterns, affixes]}}
  usage:  {use: learned, options: {group: usage}}
  state:  {use: learned, options: {group: [state, near]}}
  words:  {use: learned, options: {group: [words, pairs]}}
  domain: {use: learned, options: {group: domain, apart: true}}

model:
  ridge: 0.3
