from dataclasses import replace

from sequencing import Program, compiled

from linefill import report
from linefill.model.launch import Value
from linefill.studies.sequence import Place


def run(program, runs, local=64, target="y", frame=1, above=""):
    kernel, launch = compiled("scale", program.items, program.on)
    source = replace(launch.source, text=above + launch.source.text, options=(f"-DUNUSED={local}",))
    arguments = launch.arguments | {"frame": Value(frame.to_bytes(4, "little"))}
    launch = replace(launch, source=source, local_size=(local,), arguments=arguments)
    for _ in range(runs):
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
    assert sequence.is_tuning and not sequence.findings
    (saved := tmp_path / "saved.json").write_text(report.to_json(sequence))
    assert report.load_result(saved).variants == sequence.variants


def test_a_program_that_tunes_and_then_works_keeps_its_findings():
    program = Program(findings=True)
    for local, runs in (1, 3), (64, 3), (64, 40):
        run(program, runs, local)
    sequence = program.sequencer.finish()
    assert "2 variants of scale" in str(sequence) and "small-launches" in str(sequence)


def test_other_arguments_and_single_launches_make_no_variants():
    program = Program()
    run(program, 3)
    run(program, 3, local=32, target="z")
    run(program, 3, local=16, frame=2)
    for local in (8, 4) * 3:
        run(program, 1, local)
    assert not program.sequencer.finish().variants
