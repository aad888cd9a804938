"""The evidence is the developer guide's "Passing data between states with variables", and
LocalStack's recordings on AWS of test_assign_reference_variables."""

from machines import chain, run

ASSIGN = {"Type": "Pass", "Assign": {"order": {"items": ["tea", "jam"]}, "name": "Ada"}}


def test_a_jsonpath_state_reads_variables(lab):
    fields = {"x.$": "$name", "y.$": "$order.items[1]", "z.$": "States.Format('Hi {}', $name)"}
    execution = run(lab, chain(ASSIGN, {"Type": "Pass", "Parameters": fields})).wait(10)
    assert execution.output == {"x": "Ada", "y": "jam", "z": "Hi Ada"}


def test_a_variable_that_is_read_too_early_is_named(lab):
    execution = run(lab, chain({"Type": "Pass", "Parameters": {"x.$": "$name"}}, ASSIGN)).wait(10)
    assert execution.error == "States.Runtime"
    assert "'$name'" in execution.cause


def test_a_states_output_sees_the_values_from_before_its_own_assign(lab):
    change = {"Type": "Pass", "Assign": {"name": "Bo"}, "Output": "{% $name %}"}
    report = {"Type": "Pass", "Output": ["{% $states.input %}", "{% $name %}"]}
    definition = chain(ASSIGN, change, report, QueryLanguage="JSONata")
    assert run(lab, definition).wait().output == ["Ada", "Bo"]
