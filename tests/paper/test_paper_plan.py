import pytest

from tensift import InputError
from tensift.paper import plan, summary
from tensift.paper.settings import PaperSettings
from tensift.runs.layout import WORKFLOW


def test_without_data_the_real_parts_are_listed_as_skipped():
    arguments = plan.summary_arguments(PaperSettings())
    cautions = summary.summarise_claims([], quick=False, **arguments).cautions
    assert plan.topics(PaperSettings()) == ["ising", "allen", "zits"]
    *skipped, simulated = cautions
    assert [c.split("Give ")[1].split()[0] for c in skipped] == ["--network", "--hic", "--session"]
    assert simulated.startswith("A simulated session")


def test_a_setting_takes_precedence_over_the_folder(shared_data):
    asia = shared_data / "lastfm" / "lastfm_asia_edges.csv"
    settings = PaperSettings(data=str(shared_data), network=str(asia))
    assert plan.topics(settings) == list(plan.FIGURES)
    assert plan.files(settings, "network") == [asia]
    assert "allen_areas_flashes" in plan.names(settings, plan.FIGURES)


def test_only_the_papers_session_is_no_stand_in():
    assert not plan.stand_in(PaperSettings(session="cache/session_791319847.nwb"))
    assert plan.stand_in(PaperSettings(session="750749662")) == "750749662"


def test_missing_data_is_refused_before_any_work(tmp_path):
    for values, cause in [
        ({"data": str(tmp_path)}, "no folder with any"),
        ({"hic": ("cells.scool",)}, "--labels"),
        ({"network": str(tmp_path / "absent.csv")}, "absent.csv"),
        ({"session": "791319847", "allen_cache": str(tmp_path)}, "--download"),
    ]:
        with pytest.raises(InputError, match=cause):
            plan.topics(PaperSettings(**values))


def test_every_figure_has_a_caption_and_every_table_a_judge():
    captions = {path.stem for path in (WORKFLOW / "workflow" / "report" / "paper").iterdir()}
    shared = {f"allen_{kind}" for kind in plan.KINDS}
    assert captions == shared | {name for names in plan.FIGURES.values() for name in names}
    tables = [*plan.TABLES.values(), *map(plan.allen_names, plan.ANALYSES)]
    assert set(summary.JUDGES) == {name for names in tables for name in names}
