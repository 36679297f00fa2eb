"""The LSTM in Numba, with vector instructions. `network.Network` is the way in.

A network this small costs torch far more in overhead than in arithmetic. Here a vector's lanes run across
one network's gates, so no lane waits for a longer scene, and no network depends on another.
"""
