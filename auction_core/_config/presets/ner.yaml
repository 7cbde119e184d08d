# Named entities in ordinary text. It also copes with text in lower case or in capitals.
task: tagging
data: {prefer: spans}

auction:
  passes: [0.05, 0.05]  # The second pass is for what builds on the first.
  batch: 200
  ridge: 1
  sample: 20000
  fallback: [state, near, domain, usages, words, shapes, patterns, affixes]

features:
  state:     {use: states}
  near:      {use: window, options: {group: state, offsets: [-1, 1]}}
  far:       {use: window, options: {group: state, offsets: [-2, 2]}}
  sentence:  {use: smooth, options: {group: state, lengths: [4]}}
  topic:     {use: smooth, options: {group: state, lengths: [50], within: document}}
  elsewhere: {use: mentions, options: {group: near}}
  domain:    {use: more_states}  # Empty without --unlabelled or --dictionary.
  domains:   {use: window, options: {group: domain, offsets: [-1, 1]}}
  usage:     {use: usage}
  usage_by_case: {use: by_case, options: {group: usage}}
  usages:    {use: window, options: {group: usage_by_case, offsets: [0, -1, 1]}}
  word:      {use: indicators, options: {forms: [lower]}}
  words:     {use: window, options: {group: word, offsets: [0, -1, 1, -2, 2]}}
  shape:     {use: indicators, options: {forms: [shape]}}
  shape_by_case: {use: by_case, options: {group: shape}}
  shapes:    {use: window, options: {group: shape_by_case, offsets: [0, -1, 1, -2, 2]}}
  patterns:
    use: ngrams
    options: {group: shape_by_case, offsets: [[-1, 0], [0, 1], [-1, 0, 1], [-2, -1, 0], [0, 1, 2]]}
  spellings: {use: mentions, options: {group: shape_by_case}}
  pairs:     {use: ngrams, options: {group: word, offsets: [[-1, 0], [0, 1]]}}
  kind:      {use: classes, options: {group: state, sizes: [200, 800]}}
  kinds:     {use: window, options: {group: kind, offsets: [0, -1, 1]}}
  lists:     {use: word_lists}  # Empty until options.files names some.
  affixes:
    use: indicators
    options: {forms: [suffix2, suffix3, suffix4, prefix2, prefix3, prefix4]}

experts:
  shape:   {use: learned, options: {group: [shapes, patterns]}}
  usage:   {use: learned, options: {group: usages}}
  state:   {use: learned, options: {group: [state, near, kinds]}}
  words:   {use: learned, options: {group: [words, affixes, pairs]}}
  spelt:   {use: learned, options: {group: spellings, limit: 10}}
  around:  {use: learned, options: {group: [far, sentence, topic, elsewhere]}}
  domain:  {use: learned, options: {group: [domain, domains], apart: true}}
  # After the words, for any list at all says a little about which word this is.
  lists:   {use: learned, from_pass: 2, options: {group: lists}}
  context: {use: context, from_pass: 2}
  pca:     {use: pca, from_pass: 2, options: {group: [state, usage], components: 10, bundle: 10}}
  kernel:  {use: kernel, from_pass: 2, options: {group: state, centers: 100, bundle: 100, standardize: false}}
  interactions:
    use: interactions
    from_pass: 2
    options: {group: state, other: near, pairs: matching, limit: 20, bundle: 20}
  calibration: {use: calibration, from_pass: 2, options: {once: true, degree: 2}}

model:
  uncased: 0.1
  ridge: 1
  margin: 3
  compact: true
