"""List the rules in the order in which they are asked. A new rule is a function listed here, and a test."""

from envkit.resolve.loop import Rules
from envkit.resolve.rules import (
    blas,
    caps,
    conda_and_pip,
    extensions,
    hidden_needs,
    named,
    python,
    rivals,
    sources,
    torch,
)

RULES = Rules(
    after_conda=(
        python.free_threaded_python,
        torch.conda_packages_that_need_a_wheel_of_torch,
        extensions.condas_torchvision_goes_with_its_torch,
        blas.one_openmp_runtime,
        caps.caps_of_condas_torch,
        conda_and_pip.move_conda_to_the_wheels,
    ),
    after_wheels=(
        extensions.release_found_by_a_probe,
        conda_and_pip.extras_of_conda_packages,
        torch.family_needed_by_others,
        torch.better_torch_elsewhere,
        torch.companions_move_with_torch,
        caps.caps_of_the_chosen_torch,
        conda_and_pip.own_copy_replaces_condas,
        rivals.one_of_each_set_of_rivals,
        conda_and_pip.wheels_need_other_versions,
        named.named_packages_come_first,
        extensions.extensions_go_with_their_torch,
        extensions.extensions_predate_their_torch,
        extensions.bounds_under_extras,
        hidden_needs.wheels_built_for_numpy_1,
        hidden_needs.wheels_that_import_pkg_resources,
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
