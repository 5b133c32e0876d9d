"""Derive sections from the groups that the LMS reports: Canvas's section names, or Moodle's group ids.

No mapping is stored. A section stands for the groups that most of its students report, so it can be
renamed, or come from an imported class list.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.enrollments.tables.sections import split_section
from quizzes.enrollments.tables.students import MAX_FIELD_LENGTHS
from quizzes.lti.claims import MemberClaims
from quizzes.models import Enrollment, LtiLink, LtiMember, Role

Groups = tuple[str, ...]
UNKNOWN_GROUP = "No section"


class SectionIndex:
    """The sections of the course of `link`, with the number of students in each by their groups."""

    def __init__(self, link: LtiLink) -> None:
        self.course = link.course
        self.ids_by_name = {
            split_section(name): pk for pk, name in self.course.sections.values_list("pk", "name")
        }
        self.counts: defaultdict[int, Counter[Groups]] = defaultdict(Counter)
        students = link.members.filter(enrollment__role=Role.STUDENT, enrollment__dropped=False)
        for section_id, groups in students.values_list("enrollment__section", "groups"):
            if section_id and groups:
                self.counts[section_id][tuple(groups)] += 1

    def get_or_create_section_id(self, groups: Groups) -> int:
        for section_id, counts in self.counts.items():
            if counts[groups] > counts.total() / 2:
                return section_id
        name = " and ".join(groups)[: MAX_FIELD_LENGTHS["section"]]
        if split_section(name) not in self.ids_by_name:
            self.ids_by_name[split_section(name)] = self.course.sections.create(name=name).pk
        return self.ids_by_name[split_section(name)]

    def list_assisted_section_ids(self, groups: Groups) -> list[int]:
        """Return the sections in which most students share one of `groups`.

        Never empty, because an assistant without sections sees the whole course.
        """
        section_ids = [
            section_id
            for section_id, counts in self.counts.items()
            if sum(count for key, count in counts.items() if set(key) & set(groups)) > counts.total() / 2
        ]
        return sorted(section_ids) or [self.get_or_create_section_id(groups or (UNKNOWN_GROUP,))]


def has_group_changes(member: LtiMember, claims: MemberClaims) -> bool:
    return claims.groups is not None and (member.groups, member.is_section_limited) != (
        claims.groups,
        claims.is_section_limited,
    )


def sync_sections(link: LtiLink, claims_by_subject: Mapping[str, MemberClaims]) -> None:
    """Apply the groups that changed in `claims_by_subject`. Call with the roster locked."""
    members = link.members.select_related("enrollment")
    if len(claims_by_subject) == 1:
        members = members.filter(subject__in=claims_by_subject)
    changed_members, moved_members = [], []
    for member in members:
        claims = claims_by_subject.get(member.subject)
        if claims is None or not has_group_changes(member, claims):
            continue
        # A section that staff set or imported applies until the LMS's groups change.
        is_kept = member.enrollment.section_id and member.groups in (None, claims.groups)
        member.groups, member.is_section_limited = claims.groups, claims.is_section_limited
        changed_members.append(member)
        if not (member.enrollment.is_staff or is_kept):
            moved_members.append(member)
    _update_groups(set(changed_members) - set(moved_members))
    _move_students(link, moved_members)
    _update_groups(moved_members)
    _limit_assistants(link)


def _update_groups(members: Iterable[LtiMember]) -> None:
    LtiMember.objects.bulk_create(
        members,
        batch_size=1_000,
        update_conflicts=True,
        unique_fields=["pk"],
        update_fields=["groups", "is_section_limited"],
    )


def _move_students(link: LtiLink, members: list[LtiMember]) -> None:
    if not members:
        return
    index, enrollment_ids = SectionIndex(link), defaultdict(list)
    for member in members:
        enrollment_ids[tuple(member.groups or ())].append(member.enrollment_id)
    for groups, ids in enrollment_ids.items():
        Enrollment.objects.filter(pk__in=ids).update(
            section=index.get_or_create_section_id(groups) if groups else None, updated_at=timezone.now()
        )


def _limit_assistants(link: LtiLink) -> None:
    """Set the sections of limited assistants. Only an instructor lifts a limit."""
    assistants = link.members.filter(enrollment__role=Role.ASSISTANT, is_section_limited=True)
    if not (members := list(assistants.select_related("enrollment"))):
        return
    index = SectionIndex(link)
    for member in members:
        section_ids = index.list_assisted_section_ids(tuple(member.groups or ()))
        if section_ids != member.section_ids:  # until then, the sections that staff ticked apply
            member.enrollment.assisted_sections.set(section_ids)
            assistants.filter(pk=member.pk).update(section_ids=section_ids)
            names = ", ".join(map(str, member.enrollment.assisted_sections.all()))
            audit.record_event(
                Enrollment(course=link.course),
                f"Set to assist with {names}, as in {link.platform}.",
                about=member.enrollment,
            )
