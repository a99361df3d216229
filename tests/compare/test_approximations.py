import warnings

import physplug as pp
from physplug.compare.runs.trial import Run, run_trial
from physplug.execution.pickling import packed


def trial_of(build, backend):
    return run_trial(packed((build, {}), [build]), backend, Run(seconds=0.1))


def test_a_run_lists_the_features_that_its_backend_approximates(backend):
    def build(system):
        world = system.create_world()
        for friction in (0.1, 0.9):
            world.create_dynamic_actor(pp.Circle(1), position=(9 * friction, 0), friction=friction)
        return world

    [info] = [each for each in pp.backends() if each.name == backend]
    declared = info.features[2]["friction_mixing"].level == "approximate"
    assert ("friction_mixing" in trial_of(build, backend).approximated) == declared


def test_the_words_of_a_warning_excuse_nothing():
    def build(system):
        warnings.warn("builtin only approximates joy", pp.PhysplugWarning, stacklevel=1)
        return system.create_world()

    trial = trial_of(build, "builtin")
    assert (trial.warnings, trial.approximated) == (["builtin only approximates joy"], [])
