"""The checker against right answers, wrong answers and mutants of the solutions."""

import ast
import copy
import dataclasses
import re
from importlib import import_module

import numpy as np
import pytest

from glyphlab import check
from glyphlab.aggregate import EMPTY_RULES, ORDERS
from glyphlab.course.companion import section_titles
from glyphlab.course.tailoring import template
from glyphlab.exercises.catalogue import exercises
from glyphlab.exercises.diagnosis import WHOLE
from glyphlab.exercises.exercise import WrittenExercise
from glyphlab.exercises.functions import FunctionExercise, cases
from glyphlab.exercises.json_values import numbers_in
from glyphlab.exercises.mistakes import mistakes
from glyphlab.exercises.values import ValueExercise

from . import answers
from .course import LAB_OF, LABS, ROOT, solutions

SOURCE = ROOT / "glyphlab" / "exercises"

for name in LABS:  # each registers its chapter's answers
    import_module(f"tests.test_ch{name[:2]}")


def each(kind):
    chosen = [exercise for exercise in exercises().values() if isinstance(exercise, kind)]
    return pytest.mark.parametrize("exercise", chosen, ids=[f"ch{LAB_OF[e.id][:2]}-{e.id}" for e in chosen])


def verdict(exercise, answer, seed):
    return exercise.judge(exercise.observe(answer, seed), seed)


@each((FunctionExercise, ValueExercise))
def test_right_answers_pass(exercise):
    right = [answer for key, answer in answers.RIGHT if key == exercise.id]
    assert len(right) >= (3 if isinstance(exercise, FunctionExercise) else 1)
    namespace = solutions(LAB_OF[exercise.id])[exercise.id][1]
    for answer in [*right, [namespace[name] for name in exercise.arguments]]:
        feedback = check(exercise.id, *answer)
        assert feedback.passed and feedback.mistake is None, feedback
        assert all(verdict(exercise, answer, seed).passed for seed in (1, 2, 3))


@each((FunctionExercise, ValueExercise))
def test_wrong_answers_fail_and_are_named(exercise):
    wrong = [(names, answer) for key, names, answer in answers.WRONG if key == exercise.id]
    assert wrong
    misnamed = []
    for number, (names, answer) in enumerate(wrong):
        for feedback in (check(exercise.id, *answer), verdict(exercise, answer, seed=1)):
            if (feedback.status, set(feedback.mistakes)) != ("wrong", set((names or "").split())):
                misnamed.append((number, names, feedback.status, feedback.mistakes))
    assert misnamed == []


@each(FunctionExercise)
def test_probes_tell_the_slips_apart(exercise):
    """With no slip the steps are right, and with one they get that slip's name and no other."""
    exercise = dataclasses.replace(exercise, refuses={})
    assert not exercise.steps or verdict(exercise, [answer_with(exercise)], seed=0).passed
    found = [
        (edit.mistake, verdict(exercise, [answer_with(exercise, edit)], seed=1).mistakes) for edit in exercise.edits
    ]
    assert [(number, name, names) for number, (name, names) in enumerate(found) if names != (name,)] == []


def answer_with(exercise, *edits):
    if edits and WHOLE in edits[0].changes:
        return edits[0].changes[WHOLE]
    return lambda *arguments: exercise.steps.run(edits, arguments)


@each((FunctionExercise, ValueExercise))
def test_nonsense_gets_a_calm_answer(exercise):
    nonsense = [
        None,
        "text",
        -1,
        float("nan"),
        float("inf"),
        [],
        [[]],
        [[1], [1, 2]],
        [None],
        {1: 2},
        {(0,)},
        object,
    ]
    for value in nonsense:
        for answer in (value, lambda *args, value=value: value):
            feedback = check(exercise.id, *[answer] * len(exercise.arguments))
            assert not feedback.passed and feedback._repr_html_()
    assert "not attempted yet" in str(check(exercise.id, *[...] * len(exercise.arguments)))


@each(object)
def test_definition_is_complete(exercise):
    assert len(set(exercise.hints)) == 3 and exercise.points > 0
    if isinstance(exercise, WrittenExercise):
        assert exercise.earned(len(exercise.rubric)) == exercise.points


@each(FunctionExercise)
def test_a_task_states_the_rules_that_its_check_enforces(exercise):
    cells = template(LAB_OF[exercise.id]).cells
    task = next(cell.source for cell in cells if cell.metadata.get("exercise") == exercise.id)
    probes, results = zip(*cases(exercise, 0), strict=True)
    if any(isinstance(argument, np.ndarray | list | set) for argument in probes[0]):
        assert re.search("unchanged|the same rules", task)
    if any(number != round(number, 3) for number in numbers_in(list(results))):
        assert re.search(r"not\s+round|the same rules", task)


def test_every_mistake_is_defined_once_is_tested_and_points_to_a_section():
    lines = re.findall(r'^([\w-]+) = "', (SOURCE / "mistakes.toml").read_text("utf-8"), re.M)
    assert sorted(lines) == sorted(mistakes())
    assert {mistake.section for mistake in mistakes().values()} <= section_titles().keys()
    assert {name for _, names, _ in answers.WRONG for name in (names or "").split()} == mistakes().keys()


def test_no_id_of_a_mistake_is_misspelt():
    """On a path that no answer here takes, it would fail a student's check."""
    code = "".join(path.read_text("utf-8") for path in SOURCE.rglob("*.py"))
    words = set(re.findall(r'"([a-z0-9]+(?:-[a-z0-9]+)+)"', code))
    assert words.difference(mistakes(), exercises(), ORDERS, EMPTY_RULES) == {"at-least", "cross-entropy", "utf-8"}


SWAPS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.Div: [ast.FloorDiv, ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd, ast.BitXor],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}


def changes(node):
    """(field, new value) for each way to mutate a node: operators, constants and so axes, and the order of names."""
    if isinstance(node, ast.Compare):
        return [("ops", [op(), *node.ops[1:]]) for op in SWAPS.get(type(node.ops[0]), [])]
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        return [("op", op()) for op in SWAPS.get(type(node.op), [])]
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        step = 1 if isinstance(node.value, int) else 0.1
        return [("value", round(node.value + change, 6)) for change in (step, -step)]
    if isinstance(node, ast.Tuple) and all(isinstance(item, ast.Name) for item in node.elts):
        return [("elts", node.elts[::-1])]
    return []


def mutants(source):
    tree = ast.parse(source)
    lines = ast.unparse(tree).splitlines()
    for position, node in enumerate(ast.walk(tree)):
        for field, value in changes(node):
            mutant = copy.deepcopy(tree)
            setattr(list(ast.walk(mutant))[position], field, value)
            code = ast.unparse(mutant)
            yield (
                next(new.strip() for old, new in zip(lines, code.splitlines(), strict=True) if old != new),
                code,
            )


@each(FunctionExercise)
def test_mutants_of_the_solution_fail(exercise):
    source, namespace = solutions(LAB_OF[exercise.id])[exercise.id]
    survivors, made = set(), list(mutants(source))
    assert made
    for line, code in made:
        scope = dict(namespace)
        exec(code, scope)
        answer = [scope[exercise.names[0]]]
        if verdict(exercise, answer, seed=0).passed:
            survivors.add(line)
            assert all(verdict(exercise, answer, seed).passed for seed in range(1, 9)), f"weak probes: {line}"
    assert survivors == {line for key, line in answers.EQUIVALENT if key == exercise.id}
