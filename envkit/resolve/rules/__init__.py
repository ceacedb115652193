"""The rules, in the order in which they are asked. A new one is a function here, and a test."""

from envkit.resolve.loop import Rules
from envkit.resolve.rules import blas, caps, conda_and_pip, python, sources, torch

RULES = Rules(
    after_conda=(
        torch.conda_packages_that_need_a_wheel_of_torch,
        blas.one_openmp_runtime,
        caps.caps_of_condas_torch,
        conda_and_pip.move_conda_to_the_wheels,
    ),
    after_wheels=(
        conda_and_pip.extras_of_conda_packages,
        torch.family_needed_by_others,
        torch.better_torch_elsewhere,
        caps.caps_of_the_chosen_torch,
        conda_and_pip.own_copy_replaces_condas,
        conda_and_pip.wheels_need_other_versions,
        sources.earlier_release_with_a_wheel,
        python.python_that_spares_a_compiler,
    ),
    on_failure=(
        torch.conda_torch_when_the_index_is_unreachable,
        python.next_python,
        sources.real_name,
        sources.old_setuptools,
        sources.stated_requirements,
        sources.torch_for_a_build,
        torch.torch_named_in_the_conflict,
        torch.another_torch_index,
        python.python_with_the_missing_wheels,
        conda_and_pip.pip_replaces_what_conda_cannot_move,
    ),
)
