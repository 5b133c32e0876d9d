"""Input serializers and fields. Where a page has a form for the same data, that form validates it."""

from collections.abc import Callable, Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

MAX_ID = 2**63 - 1
MAX_DIGITS = 12
JSON_TYPES: list[tuple[Any, set[type], str]] = [
    (serializers.BooleanField, {bool}, "true or false"),
    (serializers.CharField, {str}, "text, in quotes"),
    (serializers.IntegerField | serializers.DecimalField, {int, float}, "a number, without quotes"),
]

ValidatedData = dict[str, Any]
BodyReader = Callable[[], ValidatedData]


class Input(serializers.Serializer):
    """Refuses a name that it does not know: a mistyped `dry_run` or filter must not be passed over."""

    def to_internal_value(self, data: Any) -> ValidatedData:
        for name, value in data.items() if isinstance(data, Mapping) else ():
            if name not in self.fields:
                hint = f"Choose from: {', '.join(self.fields)}." if self.fields else "This takes none."
                raise ValidationError({name: [f"No such field. {hint}"]})
            if self.context["is_json"] and (expected_type := _find_type_mismatch(self.fields[name], value)):
                raise ValidationError({name: [f"This must be {expected_type}."]})
        return super().to_internal_value(data)

    @classmethod
    def validate_input(cls, data: Any, *, partial: bool = False) -> ValidatedData:
        is_json = not isinstance(data, QueryDict)
        if not is_json:
            if repeated := [name for name, values in data.lists() if len(values) > 1]:
                raise ValidationError({repeated[0]: ["Send this only once."]})
            data = data.dict()
        serializer = cls(data=data, partial=partial, context={"is_json": is_json})
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data


def _find_type_mismatch(field: serializers.Field, value: Any) -> str:
    """Return a description of the JSON type that `field` expects, or "" if `value` has that type.

    The serializer fields coerce types, and would accept 0 as a title.
    """
    if isinstance(field, serializers.ListField) and isinstance(value, list):
        return next(filter(None, (_find_type_mismatch(field.child, item) for item in value)), "")
    for field_classes, types, type_description in JSON_TYPES:
        if isinstance(field, field_classes) and value is not None and type(value) not in types:
            return type_description
    return ""


class DryRun(Input):
    dry_run = serializers.BooleanField(
        default=False, help_text="Report what would happen, and change nothing."
    )


class IdField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_ID, **options)


class TimestampField(serializers.DateTimeField):
    def to_internal_value(self, value: Any) -> Any:
        # An unescaped + in a UTC offset is decoded from the URL as a space.
        if isinstance(value, str) and "T" in value:
            value = value.replace(" ", "+")
        return super().to_internal_value(value)


class NullableTextField(serializers.CharField):
    """A text field that serializes an empty string as null."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return str(value) or None


def validate_form[AnyForm: forms.BaseForm](form: AnyForm, **api_field_names: str) -> AnyForm:
    """Return `form`, or raise ValidationError. `api_field_names` maps form fields to API fields."""
    if not form.is_valid():
        raise ValidationError(
            {api_field_names.get(name, name): list(map(str, texts)) for name, texts in form.errors.items()}
        )
    return form


def build_input_serializer(
    name: str, form: type[forms.BaseForm], *, required: tuple[str, ...] = (), **extra_fields: Any
) -> Any:
    """Return a serializer class with the fields, types and limits of `form`, so that the two agree."""
    fields = {
        key: _convert_form_field(field, required=key in required, help_text=field.help_text or None)
        for key, field in form.base_fields.items()  # type: ignore[attr-defined]
    }
    return type(name, (Input,), fields | extra_fields)


def _convert_form_field(field: Any, **options: Any) -> serializers.Field:
    if isinstance(field, forms.BooleanField):
        return serializers.BooleanField(**options)
    if isinstance(field, forms.ChoiceField):
        choices = [value for value, _ in field.choices if value != ""]  # type: ignore[union-attr,misc]
        return serializers.ChoiceField(choices, **options)
    if isinstance(field, forms.CharField):
        return serializers.CharField(max_length=field.max_length, allow_blank=not field.required, **options)
    options["allow_null"] = not field.required
    if isinstance(field, forms.DateTimeField):
        return LocalTimestampField(**options)
    options |= {"min_value": int(field.min_value), "max_value": int(field.max_value)}
    if isinstance(field, forms.DecimalField):
        return serializers.DecimalField(MAX_DIGITS, field.decimal_places, **options)
    return serializers.IntegerField(**options)


class LocalTimestampField(serializers.DateTimeField):
    """A timestamp kept as text for the form, which parses a naive time in the course's time zone."""

    def to_internal_value(self, value: Any) -> Any:
        super().to_internal_value(value)
        return value
