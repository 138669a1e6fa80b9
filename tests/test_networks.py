import random

import numpy as np

from ops_core.networks import Architecture, Shape, network


def test_initial_weights_depend_on_their_seed_and_leave_the_global_generator_alone():
    shared = network(Architecture("bilstm", (4, 4), (3,)), Shape(steps=2, features=1, outputs=1))
    random.seed(1)
    first = shared.initial_weights(0)
    drawn = random.random()
    random.seed(2)
    np.testing.assert_equal(shared.initial_weights(0), first)
    assert random.random() != drawn
    assert not np.array_equal(shared.initial_weights(1)[0], first[0])
