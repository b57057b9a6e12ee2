"""The gym's four tools. TODOs 1 to 4 are in this file.

A model sees each tool's name, docstring, types and results. It never sees the code or a comment.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal

from kettle import InputError, ToolError, ToolRegistry

from gym import AlreadyBooked, Full, Gym, NotOpen

# A page is a whole number, and the gate refuses any that is less than 1.
Page = Annotated[int, {"minimum": 1}]

# TODO 2: The gym knows the days only as "mon", "tue", "wed", "thu", "fri", "sat" and "sun", so it
# finds nothing for "Tuesday". Make Day a type that allows only those seven texts. For example,
# the type Literal["red", "green"] allows only the texts "red" and "green".
# BEGIN ANSWER
Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
# END ANSWER


def build_tools(gym: Gym, member: str) -> ToolRegistry:
    """Make the tools for one member. `member` comes from the flag --member, not from a model."""
    if member not in gym.timetable.members:
        raise InputError(f"There is no member {member!r} in members.csv. Name one with --member.")
    tools = ToolRegistry()

    # TODO 1: Rename this function to find_classes, which is the name that policy.json allows.
    # In its docstring, say what it finds, and that each result has the class_id that booking
    # needs. Then describe each argument under "Args:", as book_class does below. Keep the
    # arguments and the body. The tests count your words, but cannot tell whether they are good.
    # BEGIN ANSWER
    @tools.tool(read_only=True)
    def find_classes(day: Day | None = None, name: str = "", page: Page = 1) -> dict[str, Any]:
        """Find the gym's classes in the next seven days, soonest first. Each has its start, the
        places left, and the class_id that book_class needs. The result also says what time it is.

        Args:
            day: Only classes on this weekday. Leave it out for the whole week.
            name: Only classes with this in their name, such as yoga. Leave it out for all.
            page: To see more, the next_page of the last result.
        """
        return gym.search(day, name, page)

    # END ANSWER

    @tools.tool(read_only=True)
    def my_bookings() -> list[dict[str, Any]]:
        """List this member's bookings for classes that are still to come, with their class_id."""
        return gym.bookings(member)

    @tools.tool
    def book_class(class_id: str) -> Any:
        """Book this member a place in one class. Asking twice never takes a second place.

        Args:
            class_id: Exactly as find_classes gave it. It stands for one class on one date.
        """
        # TODO 3: gym.book can raise three exceptions. Catch each one, and raise a ToolError with
        # a sentence of its own. The model learns only what that sentence says.
        #   NotOpen        Say that no such class is open, and name the tool find_classes.
        #   AlreadyBooked  Say that the member has a place in this class already.
        #   Full           Say that there is no room. Then give the "class_id" and "starts" of
        #                  each dict in the list gym.others_with_room(class_id), which may be empty.
        # The words are up to you. The tests look for those facts, and do not judge your wording.
        # BEGIN ANSWER
        try:
            return {"booked": gym.book(member, class_id)}
        except NotOpen:
            advice = "Call find_classes for the ids of the next seven days."
            raise ToolError(f"No class with that id is open for booking. {advice}") from None
        except AlreadyBooked:
            raise ToolError("This member already has a place in that class.") from None
        except Full:
            others = [f"{c['class_id']} on {c['starts']}" for c in gym.others_with_room(class_id)]
            room = ", ".join(others) or "none in the next seven days"
            raise ToolError(f"That class is full. Others like it with room: {room}.") from None
        # END ANSWER

    # TODO 4: Whoever talks to the model can make it pass any argument, so no argument may say who
    # is asking. Remove member_id from the arguments and from the docstring. Cancel the booking of
    # `member`, which build_tools was given.
    # BEGIN ANSWER
    @tools.tool
    def cancel_booking(class_id: str) -> str:
        """Cancel this member's booking for one class. Someone else may then take the place.

        Args:
            class_id: Exactly as my_bookings or find_classes gave it.
        """
        if not gym.cancel(member, class_id):
            raise ToolError("This member has no booking for that class. Call my_bookings.")
        return "Cancelled."

    # END ANSWER

    return tools
