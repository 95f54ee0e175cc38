"""The learner: teaches on request, and keeps the folder of models."""

import os
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeAlias

from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from turnsight import Model, View, load, teach
from turnsight.action import Sample, Teach
from turnsight.model.model import check_name
from turnsight.msg import ModelInfo
from turnsight.ros.checking import count_found, hold_out
from turnsight.ros.diagnostics import OK, WARN, Diagnostics
from turnsight.ros.model_folder import ModelFolder, dated
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import in_thread, limit_threads, pursue, run
from turnsight.ros.settings import Learning
from turnsight.settings import Teaching
from turnsight.sources import read_views
from turnsight.srv import ListModels, LoadModel, RemoveModel
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress

Result: TypeAlias = Teach.Result  # noqa: UP040 (a `type` alias could not be called)

_SAMPLER_WAIT_S = 5.0
_WIND_DOWN_S = 3.0
_NICENESS = 10
"""Teaching yields the processor to recognition."""


class Failure(Exception):
    """Ends a goal with one of the action's error codes. It is no `Error`, so that teaching can't swallow a cancel."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


@contextmanager
def failing_as(code: int) -> Iterator[None]:
    """Give any `Error` an error code."""
    try:
        yield
    except Error as error:
        raise Failure(code, str(error)) from None


class LearnerNode(Node):
    """Samples an object, learns it, checks the model on held-out views, and saves it where the other nodes look."""

    SETTINGS = Learning

    def __init__(self) -> None:
        super().__init__("learner")
        self._settings = Parameters(self, Learning).values
        limit_threads(self._settings.threads)
        self._folder, self._folder_lock = ModelFolder(self._settings.models), threading.Lock()
        self._diagnostics = Diagnostics(self)
        self._diagnostics.report("teaching", OK, "Idle.")
        self._goal: ServerGoalHandle | None = None
        self._stopping = False
        self._sampler = ActionClient(self, Sample, "sample")
        self._server = ActionServer(
            self,
            Teach,
            "teach",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            # A goal holds its group while it runs, which would keep a cancel or a second goal waiting.
            callback_group=ReentrantCallbackGroup(),
        )
        self.create_service(ListModels, "list_models", self._list)
        self.create_service(LoadModel, "load_model", self._load)
        self.create_service(RemoveModel, "remove_model", self._remove)

    def destroy_node(self) -> None:
        """End a goal first, so that the arm stops and the client hears why."""
        self._stopping, deadline = True, time.monotonic() + _WIND_DOWN_S
        while self._goal is not None and time.monotonic() < deadline:
            self.executor.spin_once(timeout_sec=0.05)
        self.executor.spin_once(timeout_sec=0.05)
        super().destroy_node()

    async def _execute(self, goal: ServerGoalHandle) -> Result:
        if self._goal is not None:
            goal.abort()
            message = f"{self._goal.request.name!r} is being taught: wait for that, or cancel it."
            return Result(error_code=Result.BUSY, message=message)
        self._goal, result = goal, Result()
        try:
            await in_thread(self, partial(self._teach, goal.request, result, partial(self._report, goal)))
        except Failure as failure:
            result.error_code, result.message = failure.code, str(failure)
        except Exception as error:  # the client must get a failure, and never an empty result that reads as success
            self.get_logger().error(traceback.format_exc())
            result.error_code, result.message = Result.LEARNING_FAILED, f"Teaching failed with {error!r}: see the log."
        if result.error_code == Result.NONE:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        self._diagnostics.report("teaching", OK if result.error_code == Result.NONE else WARN, result.message)
        self._goal = None
        return result

    def _report(self, goal: ServerGoalHandle, stage: str, done: int, total: int) -> None:
        self._check_wanted()
        goal.publish_feedback(Teach.Feedback(stage=stage, done=int(done), total=int(total)))
        self._diagnostics.report("teaching", OK, "Teaching.", name=goal.request.name, stage=stage)

    def _check_wanted(self) -> None:
        if self._stopping:
            raise Failure(Result.CANCELLED, "The learner was stopped: start it, and teach again.")
        if self._goal is not None and self._goal.is_cancel_requested:
            raise Failure(Result.CANCELLED, "Teaching was cancelled.")

    def _teach(self, request: Teach.Goal, result: Result, progress: Progress) -> None:
        os.nice(_NICENESS)  # on Linux, for this thread alone
        with failing_as(Result.INVALID_NAME):
            check_name(request.name)
        if not request.overwrite:
            with failing_as(Result.NAME_TAKEN), self._folder_lock:
                self._folder.check_free(request.name)
        sources, negatives, checks = list(request.sources), list(request.negatives), ""
        if not sources:
            sampled = self._sample(request.name, result, progress)
            sources, negatives, checks = list(sampled.scenes), [*negatives, *sampled.negatives], sampled.checks
        with failing_as(Result.LEARNING_FAILED):
            model = self._learn(request.name, sources, negatives, checks, result, progress)
        progress("Saving", 0, 1)
        with failing_as(Result.SAVING_FAILED):
            result.model = self._add(model, request.overwrite)
        result.message = f"Saved. It was found in {result.views_found} of {result.views_checked} held-out views."

    def _sample(self, name: str, result: Result, progress: Progress) -> Sample.Result:
        if not self._sampler.wait_for_server(_SAMPLER_WAIT_S):
            raise Failure(Result.NO_SAMPLER, "No sampler is running: start the cell, or give recorded sources.")
        result.recording = str(Path(self._settings.recordings).expanduser().absolute() / dated(name))
        with failing_as(Result.SAMPLING_FAILED):
            sampled = pursue(self._sampler, Sample.Goal(folder=result.recording), progress, self._check_wanted)
            if sampled.error_code != Sample.Result.NONE or not sampled.scenes:
                raise Error(sampled.message or "The sampler recorded nothing: see its log.")
        return sampled

    def _learn(
        self, name: str, sources: list[str], negatives: list[str], checks: str, result: Result, progress: Progress
    ) -> Model:
        teaching = {key: getattr(self._settings, key) for key in Teaching.declared()}

        def learn(source: list[str] | list[View]) -> Model:
            return teach(source, name, negatives=negatives, progress=progress, **teaching)

        if checks:
            held_out, model = read_views(Path(checks), None, progress), learn(sources)
            self._check(model, held_out, result, progress)
            return model
        # With no views to spare, a trial model is checked, and the one that is kept learns from them all.
        kept, held_out = hold_out(read_views(Path(sources[0]), None, progress))
        if held_out:
            self._check(learn(kept), held_out, result, progress)
        return learn(sources)

    def _check(self, model: Model, views: list[View], result: Result, progress: Progress) -> None:
        result.views_checked, result.views_found = len(views), count_found(model, views, progress)
        if result.views_found < self._settings.min_found_share * len(views):
            raise Failure(
                Result.CHECK_FAILED,
                f"The model found its object in only {result.views_found} of {len(views)} held-out views, "
                "so it wasn't saved: check the recorded masks, or record more views.",
            )

    def _add(self, model: Model, overwrite: bool) -> ModelInfo:
        with self._folder_lock:
            self._folder.add(model, overwrite)
            return self._describe(model)

    def _describe(self, model: Model) -> ModelInfo:
        return ModelInfo(
            name=model.name,
            path=str(self._folder.paths[model.name]),
            view_count=int(model.view_count),
            metric=bool(model.metric),
            threshold=float(model.threshold),
        )

    def _list(self, _: ListModels.Request, response: ListModels.Response) -> ListModels.Response:
        with self._folder_lock:
            self._folder.refresh()
            response.models = [self._describe(model) for model in self._folder.models.values()]
            response.problems = self._folder.problems
        return response

    def _load(self, request: LoadModel.Request, _: LoadModel.Response) -> LoadModel.Response:
        try:
            added = self._add(load(request.path), request.overwrite)
        except Error as error:
            return LoadModel.Response(success=False, message=str(error))
        return LoadModel.Response(success=True, message=f"Loaded {added.name!r}.", model=added)

    def _remove(self, request: RemoveModel.Request, _: RemoveModel.Response) -> RemoveModel.Response:
        try:
            with self._folder_lock:
                kept = self._folder.remove(request.name)
        except Error as error:
            return RemoveModel.Response(success=False, message=str(error))
        return RemoveModel.Response(success=True, message=f"Removed {request.name!r}. Its file is now {kept}.")


def main() -> None:
    """Run the node."""
    run(LearnerNode)


if __name__ == "__main__":
    main()
