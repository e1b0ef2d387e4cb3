"""The recursions, compiled. They check nothing: `inference` prepares all their input.

Read `forward`, `backward` and `viterbi` beside docs/formulas.md. They are written in the vector
operations of `steps`. Below that, `tiles`, `lanes`, `memory`, `runs` and `arithmetic` speak LLVM
and know nothing of Markov models.
"""
