"""Self-consistency: several samples of chain of thought, and the answer that most of them give."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from exerscope_core.program import Program
from remind_core.agents import baseline
from remind_core.agents.conversation import Inquiry, UnusableReplyError
from remind_core.models.concurrency import together
from remind_core.models.protocol import Request
from remind_core.prediction import Answer, Prediction

T = TypeVar("T")


@dataclass(frozen=True)
class SelfConsistency:
    votes: int

    async def predict(self, inquiry: Inquiry) -> Prediction:
        inquiry.announce("Reasoning")
        request = await inquiry.compute(baseline.question, "cot", inquiry.program)
        read = partial(baseline.read_reply, program=inquiry.program)
        return baseline.unchecked(
            inquiry, await self.vote(inquiry, request, read, Answer.agrees_with)
        )

    def first_requests(self, program: Program) -> list[Request]:
        return self.samples_of(baseline.question("cot", program))

    def samples_of(self, request: Request) -> list[Request]:
        return [replace(request, sample=number) for number in range(1, self.votes + 1)]

    async def vote(
        self,
        inquiry: Inquiry,
        request: Request,
        read: Callable[[str], T],
        agree: Callable[[T, T], bool | None],
    ) -> T:
        """A reply with no answer has no vote, and the earliest sample wins a tie."""

        async def ask(sample: Request) -> T | UnusableReplyError:
            try:
                return await inquiry.ask(sample, read)
            except UnusableReplyError as problem:
                return problem

        replies = await together(map(ask, self.samples_of(request)))
        answers = [each for each in replies if not isinstance(each, UnusableReplyError)]
        if not answers:
            raise UnusableReplyError(str(replies[0]))
        votes = [sum(bool(agree(answer, other)) for other in answers) for answer in answers]
        inquiry.note(f"The answer has {max(votes)} of {self.votes} votes.")
        return answers[votes.index(max(votes))]
