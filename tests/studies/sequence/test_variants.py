from dataclasses import replace

import pytest
from sequencing import Program, compiled

from linefill import report
from linefill.model.launch import Value
from linefill.studies.sequence import Place


def run(program, runs, local=64, target="y", frame=1, above="", has_new_input=False):
    kernel, launch = compiled("scale", program.items, program.on)
    source = replace(launch.source, text=above + launch.source.text, options=(f"-DUNUSED={local, above}",))
    arguments = launch.arguments | {"frame": Value(frame.to_bytes(4, "little"))}
    launch = replace(launch, source=source, local_size=(local,), arguments=arguments)
    for _ in range(runs):
        if has_new_input:
            program.write("x")
        program.sequencer.launch(kernel, launch, {"in": Place("x"), "out": Place(target)})


def test_variants_are_ranked_and_named_by_what_differs(tmp_path):
    program = Program(findings=True)
    for local, out in (1, "a"), (64, "b"):
        run(program, 7, local, above=f"#define out {out} // the name\n#define same 1\n")
    sequence = program.sequencer.finish()
    [variants] = sequence.variants
    assert [each.values for each in variants.ranked] == [
        {"out": "b", "local": 64},
        {"out": "a", "local": 1},
    ]
    (saved := tmp_path / "saved.json").write_text(report.to_json(sequence))
    assert report.load_result(saved).variants == sequence.variants


def test_a_program_that_tunes_and_then_works_keeps_its_findings():
    program = Program(findings=True)
    for local, runs in (8, 3), (16, 3), (32, 3), (64, 3), (64, 40):
        run(program, runs, local)
    sequence = program.sequencer.finish()
    assert "4 variants of scale" in str(sequence) and "small-launches" in str(sequence)


@pytest.mark.parametrize(
    ("shapes", "how", "is_ranked", "is_tuning"),
    [
        ((8, 16, 32, 64), {}, True, True),
        ((8, 16, 32, 64), {"target": "x"}, True, True),
        ((8, 16, 32, 64), {"has_new_input": True}, False, False),
        ((64, 64, 64, 64), {}, True, False),
        ((64, 64, 64, 64), {"target": "x"}, False, False),
        ((32, 64), {}, True, False),
        ((32, 64), {"target": "x"}, False, False),
    ],
    ids=["search", "search in place", "frames", "benchmark", "passes", "two builds", "two passes"],
)
def test_only_a_search_takes_the_place_of_the_report(shapes, how, is_ranked, is_tuning):
    program = Program(findings=True)
    for number, local in enumerate(shapes):
        run(program, 8, local, above=f"#define out out{number}\n", **how)
    sequence = program.sequencer.finish()
    assert (bool(sequence.variants), sequence.is_tuning) == (is_ranked, is_tuning)
    assert bool(sequence.findings) == ("Launches: time is of one" in str(sequence)) == (not is_tuning)


def test_other_arguments_and_single_launches_make_no_variants():
    program = Program()
    run(program, 3)
    run(program, 3, local=32, target="z")
    run(program, 3, local=16, frame=2)
    for local in (8, 4) * 3:
        run(program, 1, local)
    assert not program.sequencer.finish().variants
