"""The four tools. A model sees their names, descriptions, types and results, and no other line."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from kettle import InputError, ToolError, ToolRegistry

from gym import AlreadyBooked, Full, Gym, NotOpen

Page = Annotated[int, {"minimum": 1}]

# TODO 2: The gym knows the days only as "mon", "tue", "wed", "thu", "fri", "sat" and "sun", and
# finds nothing for "Tuesday". Put that in the type: Literal["a", "b"] allows just those values.
Day = str


def build_tools(gym: Gym, member: str) -> ToolRegistry:
    """The tools for one member. The host, the program that calls this, says who that is."""
    if member not in gym.timetable.members:
        raise InputError(f"There is no member {member!r} in members.csv. Name one with --member.")
    tools = ToolRegistry()

    # TODO 1: Name this tool find_classes, as policy.json does. In its docstring, say what it
    # finds, and that each result has the class_id that booking needs. Then describe each
    # argument under "Args:", as book_class does below. The arguments and the body can stay.
    @tools.tool(read_only=True)
    def query(day: Day | None = None, name: str = "", page: Page = 1) -> dict[str, Any]:
        """Runs a query."""
        return gym.search(day, name, page)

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
        try:
            return {"booked": gym.book(member, class_id)}
        except (NotOpen, AlreadyBooked, Full):
            return {"code": 409}

    # TODO 4: Whoever talks to the model can choose every argument, so none may say who is
    # asking. Take only class_id, and cancel for `member`, whom the host gave to build_tools.
    @tools.tool
    def cancel_booking(class_id: str, member_id: str) -> str:
        """Cancel this member's booking for one class. Someone else may then take the place.

        Args:
            class_id: Exactly as my_bookings or find_classes gave it.
            member_id: The member's number.
        """
        if not gym.cancel(member_id, class_id):
            raise ToolError("This member has no booking for that class. Check my_bookings.")
        return "Cancelled."

    return tools
