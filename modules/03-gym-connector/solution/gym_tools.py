"""The four tools. A model sees their names, descriptions, types and results, and no other line."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from kettle import InputError, ToolError, ToolRegistry

from gym import AlreadyBooked, Full, Gym, NotOpen

Page = Annotated[int, {"minimum": 1}]

# TODO 2: The gym knows the days only as "mon", "tue", "wed", "thu", "fri", "sat" and "sun", and
# finds nothing for "Tuesday". Put that in the type: Literal["a", "b"] allows just those values.
# BEGIN ANSWER
Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
# END ANSWER


def build_tools(gym: Gym, member: str) -> ToolRegistry:
    """The tools for one member. The host, the program that calls this, says who that is."""
    if member not in gym.timetable.members:
        raise InputError(f"There is no member {member!r} in members.csv. Name one with --member.")
    tools = ToolRegistry()

    # TODO 1: Name this tool find_classes, as policy.json does. In its docstring, say what it
    # finds, and that each result has the class_id that booking needs. Then describe each
    # argument under "Args:", as book_class does below. The arguments and the body can stay.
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
        # TODO 3: Raise a ToolError for each way that gym.book can refuse. Its text is all that
        # the model has to go on, so say what happened and what can be done next:
        #   NotOpen        send the model to find_classes
        #   AlreadyBooked  say that the member already has a place
        #   Full           say that it is full, and give each of gym.others_with_room(class_id),
        #                  a list of dicts, by its "class_id" and "starts"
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

    # TODO 4: Whoever talks to the model can choose every argument, so none may say who is
    # asking. Take only class_id, and cancel for `member`, whom the host gave to build_tools.
    # BEGIN ANSWER
    @tools.tool
    def cancel_booking(class_id: str) -> str:
        """Cancel this member's booking for one class. Someone else may then take the place.

        Args:
            class_id: Exactly as my_bookings or find_classes gave it.
        """
        if not gym.cancel(member, class_id):
            raise ToolError("This member has no booking for that class. Check my_bookings.")
        return "Cancelled."

    # END ANSWER

    return tools
