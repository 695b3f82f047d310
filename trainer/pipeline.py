"""Labelled reviews in, a validated bundle out: every step, in order."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from scipy.special import softmax

from reviewlens.modelkit.bundle import Bundle, Device, checksum, graph_file
from reviewlens.modelkit.network import Network
from reviewlens.modelkit.scorer import Scorer
from reviewlens.modelkit.shapley import Game
from reviewlens.modelkit.verdicts import Floats, evidence
from reviewlens.schemas.manifest import Calibration, Manifest, Probe
from reviewlens.schemas.results import Task
from reviewlens.schemas.validation import Gate, Validation
from reviewlens.trainer import gates
from reviewlens.trainer.assembly import from_bundle, from_recipe
from reviewlens.trainer.calibration import fit_calibration
from reviewlens.trainer.card import model_card
from reviewlens.trainer.corpus import Corpus, DataError, sampled
from reviewlens.trainer.explaining import fit_explainer
from reviewlens.trainer.export import export
from reviewlens.trainer.fitting import Fit
from reviewlens.trainer.hardware import best_device
from reviewlens.trainer.int8 import quantized
from reviewlens.trainer.measures import labels_of
from reviewlens.trainer.model import ReviewModel, text_logits
from reviewlens.trainer.population import common_languages, rank_reference
from reviewlens.trainer.publishing import check_replaceable, publish
from reviewlens.trainer.recipe import Recipe
from reviewlens.trainer.targets import targets_of
from reviewlens.trainer.validation import validate
from reviewlens.trainer.workspace import Workspace

_SCALING_TEXTS = 512
# The parts of a recipe that an adapted bundle takes from its base.
_NETWORK_KEYS = ("encoders", "heads", "window_tokens")
_PROBES = (
    "Setup took three hours and the manual did not help.",
    "Great, thanks!",
    "The battery lasts two days, and the menus are easy to learn.",
    "Kurulumu çok kolay, sessiz çalışıyor ama kablosu kısa.",
    "Hızlı kargo, teşekkürler.",
)


@dataclass(frozen=True)
class Run:
    """One `reviewlens train`."""

    recipe: Recipe
    corpus: Corpus
    """One that has passed `Corpus.check`."""
    out: Path
    base: Bundle | None = None
    """The bundle to adapt."""
    reference: Sequence[str] | None = None
    """The reviews that ranks compare with. By default, the corpus's less its test set."""
    against: Scorer | None = None

    def train(self) -> Validation:
        """Write the bundle to `out` if it passes every gate. After a kill, the run carries on."""
        out, recipe, corpus = self.out.resolve(), self.recipe, self.corpus
        check_replaceable(out)
        workspace = Workspace(
            out.with_name(f"{out.name}.checkpoints"),
            recipe.model_dump_json(exclude={"name", "notes", "gates"}),
            corpus.checksum,
            self.base.manifest.version if self.base else "",
        )
        staging = workspace.folder / "bundle"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()

        model = self._fitted(workspace)
        scaling = sampled(corpus.known_texts, _SCALING_TEXTS)
        served = quantized(model, [model.windowing.of_text(text)[0] for text in scaling])
        # Calibration and the SHAP head need the served graph, so it is exported before and after.
        export(served, staging, cuda=False)
        with _network(served, staging) as network:
            calibration = self._calibration(served, network)
            game = Game(network, calibration)
            fit_explainer(model, game, corpus.known_texts, recipe.explainer, recipe.seed, workspace)
        served.explainer.load_state_dict(model.explainer.state_dict())
        files = export(served, staging, cuda=True)

        manifest = self._manifest(served, staging, files, calibration)
        with Scorer(Bundle(staging, manifest)) as scorer:
            validation = validate(scorer, corpus, self.against)
            checks = self._export_gates(model, served, staging) + self._kept_gates(scorer)
        validation = validation.model_copy(update={"gates": checks + validation.gates})
        if validation.passed:
            manifest = manifest.model_copy(update={"metrics": _metrics(validation)})
            card = model_card(
                manifest, self.base.manifest if self.base else None, corpus, validation
            )
            publish(Bundle(staging, manifest), card, out)
            workspace.remove()
        return validation

    def _fitted(self, workspace: Workspace) -> ReviewModel:
        corpus, recipe = self.corpus, self.recipe
        if self.base:
            model = from_bundle(self.base)
            if lacking := set(corpus.outputs) - {*model.outputs, "appraisal"}:
                raise DataError(
                    f"the --from bundle has no {lacking.pop()} head; leave out those labels, "
                    "or train without --from"
                )
        else:
            model = from_recipe(recipe, corpus.outputs, corpus.known_texts)
        lessons = corpus.lessons
        texts = [example.text for example in lessons]
        targets = targets_of(lessons, model.outputs, recipe.training.temperature)
        if kept := [output for output in model.outputs if output not in corpus.outputs]:
            taught = text_logits(texts, model.windowing, model.logits)
            targets |= {output: softmax(taught[output], axis=1) for output in kept}
        Fit(model, texts, targets, recipe.training, recipe.seed).run(corpus.validation, workspace)
        return model

    def _calibration(self, served: ReviewModel, network: Network) -> dict[Task, Calibration]:
        calibration = dict(self.base.manifest.calibration) if self.base else {}
        examples = self.corpus.validation
        logits = _graph_logits([example.text for example in examples], served, network)
        for task in served.architecture.heads:
            if task in self.corpus.outputs:
                labels = labels_of(examples, task)
                calibration[task] = fit_calibration(logits[task], labels, calibration.get(task))
        return calibration

    def _manifest(
        self,
        served: ReviewModel,
        folder: Path,
        files: Sequence[str],
        calibration: dict[Task, Calibration],
    ) -> Manifest:
        recipe, corpus = self.recipe, self.corpus
        steps, inherited = recipe.model_dump(mode="json"), []
        if self.base:
            steps |= {key: self.base.manifest.recipe[key] for key in _NETWORK_KEYS}
            inherited = self.base.manifest.languages
        languages = recipe.languages or sorted(
            {*inherited, *common_languages([example.text for example in corpus.train])}
        )
        with _network(served, folder) as network:
            probed = network.run([served.windowing.of_text(text)[0] for text in _PROBES]).logits
            ranks = []
            if "usefulness" in calibration:
                reference = sampled(self.reference or corpus.known_texts)
                strength = evidence(_graph_logits(reference, served, network)["usefulness"])
                ranks = rank_reference(reference, strength, languages)
        return Manifest(
            name=recipe.name or self.out.resolve().name,
            languages=languages,
            checksums={name: checksum(folder / name) for name in files},
            architecture=served.architecture,
            calibration=calibration,
            rank_reference=ranks,
            probes=[
                Probe(text=text, logits={t: probed[t][row].round(4).tolist() for t in calibration})
                for row, text in enumerate(_PROBES)
            ],
            recipe=steps,
            data_checksum=corpus.checksum,
            metrics={},
        )

    def _export_gates(self, model: ReviewModel, served: ReviewModel, folder: Path) -> list[Gate]:
        """The gates that need the torch model, and that `validate` therefore cannot run again."""
        examples, limits = self.corpus.validation, self.recipe.gates
        texts = [example.text for example in examples]
        full = text_logits(texts, model.windowing, model.to(best_device()).logits)
        simulated = text_logits(texts[:_SCALING_TEXTS], served.windowing, served.logits)
        with _network(served, folder) as cpu, _network(served, folder, "cuda") as cuda:
            graphs = {"int8": _graph_logits(texts, served, cpu)}
            graphs["fp16"] = _graph_logits(texts, served, cuda)
        outcome = []
        for task in model.architecture.heads:
            exported = graphs["int8"][task][:_SCALING_TEXTS]
            outcome.append(gates.export_gate(task, simulated[task], exported, limits))
            labels = labels_of(examples, task)
            if (known := labels >= 0).any():
                for precision, logits in graphs.items():
                    before, after = (rows[task][known].argmax(axis=1) for rows in (full, logits))
                    outcome.append(
                        gates.precision_gate(task, precision, labels[known], before, after, limits)
                    )
        return outcome

    def _kept_gates(self, scorer: Scorer) -> list[Gate]:
        if not self.base:
            return []
        texts = [example.text for example in self.corpus.test]
        with Scorer(self.base) as original:
            before, after = original.score(texts), scorer.score(texts)
        return [
            gates.kept_gate(
                task,
                gates.predictions(before, task),
                gates.predictions(after, task),
                self.recipe.gates,
            )
            for task in scorer.manifest.calibration
            if task not in self.corpus.outputs
        ]


def _network(served: ReviewModel, folder: Path, graph: Device = "cpu") -> closing[Network]:
    """Either graph, run on the CPU."""
    return closing(Network(folder / graph_file(graph), served.architecture, "cpu", None))


def _graph_logits(texts: Sequence[str], served: ReviewModel, network: Network) -> dict[str, Floats]:
    return text_logits(texts, served.windowing, network.logits)


def _metrics(validation: Validation) -> dict[str, float]:
    return {gate.name: round(gate.value, 5) for gate in validation.gates} | {
        f"{task}.f1.{subset.name}": round(subset.f1, 5)
        for task, figures in validation.tasks.items()
        for subset in figures.subsets
    }
