# What the papers' rules share.

from tensift.paper import plan as paper
from tensift.paper.settings import PaperSettings


def asked(dataset):
    return dataset.settings(PaperSettings)


def files_of(topic):
    return lambda dataset: paper.files(asked(dataset), topic)


def simulation(topic):
    """The further arguments, and the files, of one share of a simulation."""

    def extra(dataset, wildcards):
        return paper.simulation_arguments(asked(dataset), topic, wildcards.part)

    return {"extra": extra, "reads": files_of(topic)}


def shares_of(topic):
    pattern = work(f"replicates/{topic}-{{part}}.json")
    return each_part(pattern, lambda dataset: paper.parts(asked(dataset), topic))


def tables_of(topic):
    return [at(file) for file in paper.table_files(topic)]


def session(dataset, wildcards):
    return {"settings": paper.session_settings(asked(dataset))}


def session_of(wildcards):
    is_given = asked(dataset_of(wildcards)).session and wildcards.analysis != "flashes"
    return [work("allen/recording.npy")] if is_given else []


def of_the_analysis(file):
    """The shuffled trials are the control of the analysis of bins."""
    return lambda wildcards: work(f"allen/{wildcards.analysis.replace('shuffled', 'bins')}/{file}")


def of_each_analysis(file):
    return lambda wildcards: [
        work(f"allen/{analysis}/{file}") for analysis in paper.fitted(asked(dataset_of(wildcards)))
    ]


def labels(dataset, wildcards):
    return {"analysis": wildcards.get("analysis"), "stand_in": paper.stand_in(asked(dataset))}
