# Named entities whatever the capitals, for speech and chat.
task: tagging
data: {prefer: spans}

auction:
  passes: [0.05, 0.05]  # The second pass is for the context of the fit.
  batch: 200
  ridge: 1
  sample: 20000
  fallback: [state, near, domain, usages, words, shapes, patterns, affixes, habits, phrases]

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
  usages:    {use: window, options: {group: usage, offsets: [0, -1, 1]}}
  word:      {use: indicators, options: {forms: [lower]}}
  words:     {use: window, options: {group: word, offsets: [0, -1, 1, -2, 2]}}
  shape:     {use: indicators, options: {forms: [shape]}}
  shapes:    {use: window, options: {group: shape, offsets: [0, -1, 1, -2, 2]}}
  patterns:
    use: ngrams
    options: {group: shape, offsets: [[-1, 0], [0, 1], [-1, 0, 1], [-2, -1, 0], [0, 1, 2]]}
  pairs:     {use: ngrams, options: {group: word, offsets: [[-1, 0], [0, 1], [-2, -1], [1, 2]]}}
  habit:     {use: classes, options: {group: usage, sizes: [12]}}
  habits:
    use: ngrams
    options: {group: habit, offsets: [[0], [-1, 0], [0, 1], [-1, 0, 1], [-2, -1, 0], [0, 1, 2]]}
  class:     {use: classes, options: {group: state, sizes: [100]}}
  phrases:   {use: ngrams, options: {group: class, offsets: [[-1, 0], [0, 1], [-1, 1], [-2, -1], [1, 2]]}}
  kind:      {use: classes, options: {group: state, sizes: [200, 800]}}
  kinds:     {use: window, options: {group: kind, offsets: [0, -1, 1]}}
  lists:     {use: word_lists}  # Empty until options.files names some.
  affixes:
    use: indicators
    options: {forms: [suffix2, suffix3, suffix4, prefix2, prefix3, prefix4]}

experts:
  shape:   {use: learned, options: {group: [shapes, patterns], together: true}}
  usage:   {use: learned, options: {group: [usages, habits]}}
  state:   {use: learned, options: {group: [state, near, phrases, kinds]}}
  words:   {use: learned, options: {group: [words, affixes, pairs]}}
  around:  {use: learned, options: {group: [far, sentence, topic, elsewhere]}}
  domain:  {use: learned, options: {group: [domain, domains], apart: true}}
  # After the words, for any list at all says a little about which word this is.
  lists:   {use: learned, from_pass: 2, options: {group: lists}}
  context: {use: context, from_pass: 2}

model:
  lowercase: true
  ridge: 1
  margin: 3
  compact: true
