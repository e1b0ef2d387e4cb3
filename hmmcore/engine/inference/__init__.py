"""Between the model and the kernels: checked input goes in, in chunks, and exact answers come out.

`problem` pairs a chain with observations, `chunks` cuts them up, and `passes` runs the forward and
backward kernels so that underflow never changes a result. The other modules answer one kind of
question each.
"""
