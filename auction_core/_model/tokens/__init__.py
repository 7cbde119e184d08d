"""A tagger's recipes, compiled into a table with a row for each word and a few loops over tokens.

    sums.py      pushes the weights inwards, and sorts the terms by what they depend on
    words.py     works out the row of a word
    memory.py    keeps the rows of the words that have been met
    passes.py    has the steps that call Transforms
    program.py   runs the loops of `_kernels/tokens.pyx` over a text
    compact.py   makes a fitted model smaller

The compiler knows the core's Transforms. Any other, even a subclass of one of those, has its own
`apply` called: once for each word if it depends on no more than that.
"""
