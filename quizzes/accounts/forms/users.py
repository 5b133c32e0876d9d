from typing import Any

from allauth.account.forms import LoginForm
from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth import password_validation

from quizzes.accounts.queries.users import is_email_taken
from quizzes.models import User
from quizzes.web.forms.versioning import VersionedFormMixin

MAX_PASSWORD_LENGTH = 256
PASSWORD_HELP = "At least 10 characters. A few unrelated words make a good one."


def build_new_password_field(label: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"}, render_value=True)
    return forms.CharField(
        label=label, max_length=MAX_PASSWORD_LENGTH, strip=False, widget=widget, help_text=help_text
    )


class SignInForm(LoginForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        login_widget = forms.TextInput(
            {"autocomplete": "username", "autocapitalize": "none", "autofocus": True}
        )
        self.fields["login"] = forms.CharField(label="Username or email", max_length=254, widget=login_widget)
        self.fields["password"] = forms.CharField(
            max_length=MAX_PASSWORD_LENGTH,
            strip=False,
            widget=forms.PasswordInput({"autocomplete": "current-password"}),
        )
        self.fields["remember"].label = "Stay signed in on this device"


class ProfileForm(VersionedFormMixin, forms.ModelForm):
    class Meta:
        model = User
        fields = ["first_name", "last_name", "email"]
        labels = {"first_name": "Given name", "last_name": "Family name", "email": "Email (optional)"}
        widgets = {
            "first_name": forms.TextInput({"autocomplete": "given-name"}),
            "last_name": forms.TextInput({"autocomplete": "family-name"}),
            "email": forms.EmailInput({"autocomplete": "email"}),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["first_name"].required = True

    def clean_email(self) -> str:
        email = self.cleaned_data["email"].lower()
        if email != self.instance.email.lower() and is_email_taken(email, self.instance):
            raise forms.ValidationError(
                "This address belongs to another account. If that is yours, sign in to it. "
                "Otherwise use another address, or none."
            )
        return email


class NewAccountForm(ProfileForm):
    password = build_new_password_field("Password", PASSWORD_HELP)

    class Meta(ProfileForm.Meta):
        fields = [*ProfileForm.Meta.fields, "username"]
        field_classes = {"username": auth_forms.UsernameField}
        help_texts = {"username": "You will sign in with this. Use your campus username if you have one."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A personal link must work even if another account already uses the email that it was sent to.
        if is_email_taken(self.initial.get("email", ""), self.instance):
            del self.fields["email"]

    def clean_username(self) -> str:
        username = self.cleaned_data["username"]
        is_taken_email = "@" in username and is_email_taken(username, self.instance)
        if is_taken_email or User.objects.filter(username__iexact=username).exists():
            raise forms.ValidationError("This username is taken. If it is yours, sign in instead.")
        return username

    def clean_password(self) -> str:
        user_fields = {field: self.cleaned_data.get(field, "") for field in self.Meta.fields}
        password_validation.validate_password(self.cleaned_data["password"], User(**user_fields))
        return self.cleaned_data["password"]

    def build_user(self) -> User:
        """Return the unsaved user. The password is hashed here, so that hashing holds no database lock."""
        self.instance.set_password(self.cleaned_data["password"])
        return self.instance


class NewPasswordForm(auth_forms.SetPasswordForm):
    new_password1 = build_new_password_field("New password", PASSWORD_HELP)
    new_password2 = build_new_password_field("New password again")


class ChangePasswordForm(NewPasswordForm, auth_forms.PasswordChangeForm):
    pass


class ForgottenPasswordForm(forms.Form):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))


class JoinCodeForm(forms.Form):
    code = forms.CharField(
        label="Course code",
        max_length=30,
        help_text="Eight letters and digits, from your instructor.",
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "characters"}),
    )


class StudentIdForm(forms.Form):
    student_id = forms.CharField(
        label="Student ID (optional)",
        max_length=100,
        required=False,
        help_text="It helps your instructor to find you on the class list.",
    )


class InvitationForm(forms.Form):
    note = forms.CharField(label="Who is it for?", max_length=200)


class UserPermissionsForm(VersionedFormMixin, forms.Form):
    is_active = forms.BooleanField(
        label="May sign in", required=False, help_text="Untick to deactivate the account. Its work is kept."
    )
    can_teach = forms.BooleanField(label="May create courses and problems", required=False)
    is_superuser = forms.BooleanField(
        label="Administrator", required=False, help_text="Manages every account and the site's connections."
    )
