import datetime
import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
import quizzes.models.courses
import quizzes.models.fields
from decimal import Decimal
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('state', models.CharField(choices=[('printed', 'Printed'), ('open', 'Open'), ('submitted', 'Submitted'), ('graded', 'Graded'), ('fault', 'Marking failed')], default='open', max_length=9)),
                ('paper_code', models.CharField(blank=True, max_length=8)),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('deadline', models.DateTimeField(null=True)),
                ('extra_time', models.DurationField(default=datetime.timedelta)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('reissued_revision', models.PositiveIntegerField(default=0)),
                ('saved_at', models.DateTimeField(null=True)),
                ('log_bytes', models.PositiveIntegerField(default=0)),
                ('submitted_at', models.DateTimeField(null=True)),
                ('ending', models.CharField(blank=True, choices=[('student', 'Submitted by the student'), ('expiry', 'Submitted when time ran out'), ('staff', 'Entered by staff')], max_length=7)),
                ('reopened_until', models.DateTimeField(null=True)),
                ('first_ended_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Course',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=200)),
                ('term', models.CharField(blank=True, max_length=60)),
                ('time_zone', models.CharField(default='UTC', max_length=64)),
                ('join_code', models.CharField(default=quizzes.models.courses.new_code, max_length=8, unique=True)),
                ('open_to_join', models.BooleanField(default=True)),
                ('notation', models.CharField(choices=[('sse', 'SSE, SST, b₀, b₁'), ('rss', 'RSS, TSS, β̂₀, β̂₁')], default='sse', max_length=3)),
                ('mse_divisor', models.CharField(choices=[('n', 'n'), ('df', 'n − k − 1')], default='n', max_length=2, verbose_name='MSE divides by')),
                ('number_format', models.CharField(choices=[('auto', 'Either: ask the student when unclear'), ('point', 'Decimal point: 1,234.5'), ('comma', 'Decimal comma: 1.234,5')], default='auto', max_length=5)),
                ('lms_columns', models.JSONField(blank=True, default=list)),
                ('archived', models.BooleanField(default=False)),
                ('is_sample', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('conventions', models.JSONField(default=dict)),
                ('retired', models.BooleanField(default=False)),
            ],
            options={
                'verbose_name_plural': 'entries',
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('note', models.CharField(blank=True, max_length=200)),
                ('makes_administrator', models.BooleanField(default=False)),
                ('expires_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='LtiKey',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('private_pem', models.TextField()),
                ('public_pem', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('can_teach', models.BooleanField(default=False, verbose_name='may create courses and banks')),
                ('proven_email', models.EmailField(blank=True, max_length=254)),
                ('proven_username', models.CharField(blank=True, max_length=254)),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'verbose_name': 'user',
                'verbose_name_plural': 'users',
                'abstract': False,
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='Paper',
            fields=[
                ('attempt', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='paper', serialize=False, to='quizzes.attempt')),
                ('spaces', quizzes.models.fields.JSONText()),
            ],
        ),
        migrations.CreateModel(
            name='Bank',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='banks', to=settings.AUTH_USER_MODEL)),
                ('shared_with', models.ManyToManyField(blank=True, related_name='shared_banks', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Enrollment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('instructor', 'Instructor'), ('assistant', 'Assistant'), ('student', 'Student')], default='student', max_length=10)),
                ('dropped', models.BooleanField(default=False)),
                ('given_name', models.CharField(blank=True, max_length=150)),
                ('family_name', models.CharField(blank=True, max_length=150)),
                ('email', models.EmailField(blank=True, max_length=254)),
                ('username', models.CharField(blank=True, max_length=254)),
                ('student_id', models.CharField(blank=True, max_length=100, verbose_name='student ID')),
                ('lms_id', models.CharField(blank=True, max_length=100, verbose_name='LMS ID')),
                ('self_declared', models.BooleanField(default=False)),
                ('link_serial', models.PositiveIntegerField(default=0)),
                ('time_multiplier', models.DecimalField(decimal_places=2, default=Decimal('1'), max_digits=4)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('course', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='enrollments', to='quizzes.course')),
                ('user', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='enrollments', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddField(
            model_name='attempt',
            name='enrollment',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='attempts', to='quizzes.enrollment'),
        ),
        migrations.CreateModel(
            name='Exercise',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('skill', models.CharField(max_length=40)),
                ('slug', models.CharField(max_length=100)),
                ('spec', quizzes.models.fields.JSONText()),
                ('conventions', quizzes.models.fields.JSONText()),
                ('variant', quizzes.models.fields.JSONText()),
                ('answers', quizzes.models.fields.JSONText(default=dict)),
                ('results', quizzes.models.fields.JSONText(default=list)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('marked_at', models.DateTimeField(null=True)),
                ('enrollment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='exercises', to='quizzes.enrollment')),
            ],
        ),
        migrations.CreateModel(
            name='Heartbeat',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('worker', models.CharField(max_length=300)),
                ('queue', models.CharField(choices=[('urgent', 'Urgent'), ('bulk', 'Bulk')], max_length=6)),
                ('seen_at', models.DateTimeField()),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('worker', 'queue'), name='one_heartbeat')],
            },
        ),
        migrations.CreateModel(
            name='Item',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveSmallIntegerField()),
                ('variant', quizzes.models.fields.JSONText()),
                ('answers', quizzes.models.fields.JSONText(default=dict)),
                ('checks_used', models.PositiveSmallIntegerField(default=0)),
                ('checked_answers', quizzes.models.fields.JSONText(default=dict)),
                ('replaced', quizzes.models.fields.JSONText(default=list)),
                ('attempt', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='items', to='quizzes.attempt')),
                ('entry', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='items', to='quizzes.entry')),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=40)),
                ('payload', models.JSONField(default=dict)),
                ('queue', models.CharField(choices=[('urgent', 'Urgent'), ('bulk', 'Bulk')], default='bulk', max_length=6)),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('waiting', 'Waiting'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], default='queued', max_length=9)),
                ('title', models.CharField(blank=True, max_length=300)),
                ('link', models.CharField(blank=True, max_length=200)),
                ('available_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('result', models.JSONField(default=dict)),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('finished_at', models.DateTimeField(null=True)),
                ('course', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='quizzes.course')),
                ('parent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='chunks', to='quizzes.job')),
                ('started_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='LtiLink',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('deployment_id', models.CharField(max_length=255)),
                ('context_id', models.CharField(max_length=255)),
                ('title', models.CharField(blank=True, max_length=200)),
                ('members_url', models.CharField(blank=True, max_length=1000)),
                ('columns_url', models.CharField(blank=True, max_length=1000)),
                ('synced_at', models.DateTimeField(null=True)),
                ('sync_notes', models.JSONField(default=list)),
                ('check_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('activity', models.PositiveBigIntegerField(default=0)),
                ('course', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='lti_link', to='quizzes.course')),
            ],
        ),
        migrations.CreateModel(
            name='LtiColumn',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.CharField(max_length=1000)),
                ('paused', models.BooleanField(default=False)),
                ('error', models.TextField(blank=True)),
                ('link', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='columns', to='quizzes.ltilink')),
            ],
        ),
        migrations.CreateModel(
            name='LtiMember',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('subject', models.CharField(max_length=255)),
                ('role', models.CharField(choices=[('instructor', 'Instructor'), ('assistant', 'Assistant'), ('student', 'Student')], max_length=10)),
                ('has_left', models.BooleanField(default=False)),
                ('enrollment', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='lti_member', to='quizzes.enrollment')),
                ('link', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='members', to='quizzes.ltilink')),
            ],
            options={
                'verbose_name': 'link to the LMS',
            },
        ),
        migrations.CreateModel(
            name='LtiPlatform',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('issuer', models.CharField(max_length=255)),
                ('client_id', models.CharField(max_length=255, verbose_name='client ID')),
                ('deployment_ids', models.TextField(blank=True, max_length=20000, verbose_name='deployment IDs')),
                ('login_url', models.CharField(max_length=1000, verbose_name='authentication request URL')),
                ('token_url', models.CharField(max_length=1000, verbose_name='access token URL')),
                ('keys_url', models.CharField(max_length=1000, verbose_name='public keyset URL')),
                ('token_audience', models.CharField(blank=True, max_length=1000)),
                ('enabled', models.BooleanField(default=True)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('issuer', 'client_id'), name='one_lti_registration')],
            },
        ),
        migrations.AddField(
            model_name='ltilink',
            name='platform',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='links', to='quizzes.ltiplatform'),
        ),
        migrations.CreateModel(
            name='LtiLaunch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('nonce', models.CharField(max_length=64, unique=True)),
                ('claims', quizzes.models.fields.JSONText(default=dict)),
                ('expires_at', models.DateTimeField(db_index=True)),
                ('platform', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='quizzes.ltiplatform')),
            ],
            options={
                'verbose_name_plural': 'LTI launches',
            },
        ),
        migrations.CreateModel(
            name='LtiIdentity',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('subject', models.CharField(max_length=255)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='lti_identities', to=settings.AUTH_USER_MODEL)),
                ('platform', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='identities', to='quizzes.ltiplatform')),
            ],
            options={
                'verbose_name_plural': 'LTI identities',
            },
        ),
        migrations.CreateModel(
            name='LtiScore',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('points', models.DecimalField(decimal_places=2, max_digits=12, null=True)),
                ('out_of', models.DecimalField(decimal_places=2, max_digits=12)),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('sent', 'Sent'), ('failed', 'Failed')], default='waiting', max_length=7)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('tried_at', models.DateTimeField(null=True)),
                ('error', models.TextField(blank=True)),
                ('column', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='scores', to='quizzes.lticolumn')),
                ('member', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='scores', to='quizzes.ltimember')),
            ],
        ),
        migrations.CreateModel(
            name='Mastery',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('levels', quizzes.models.fields.JSONText()),
                ('mistakes', quizzes.models.fields.JSONText()),
                ('scores', quizzes.models.fields.JSONText()),
                ('enrollment', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='quizzes.enrollment')),
            ],
            options={
                'verbose_name_plural': 'masteries',
            },
        ),
        migrations.CreateModel(
            name='Problem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=200)),
                ('family', models.CharField(max_length=40)),
                ('difficulty', models.PositiveSmallIntegerField(choices=[(1, 'Easy'), (2, 'Medium'), (3, 'Hard')], default=2)),
                ('skills', models.JSONField(default=list)),
                ('tags', models.JSONField(default=list)),
                ('builtin_slug', models.CharField(blank=True, max_length=100)),
                ('archived', models.BooleanField(default=False)),
                ('bank', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='problems', to='quizzes.bank')),
            ],
        ),
        migrations.CreateModel(
            name='ProblemVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('spec', quizzes.models.fields.JSONText()),
                ('audit', quizzes.models.fields.JSONText(default=dict)),
                ('is_sound', models.BooleanField(default=True, null=True, verbose_name='passed the audit')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('problem', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='quizzes.problem')),
            ],
        ),
        migrations.AddField(
            model_name='problem',
            name='latest',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='quizzes.problemversion'),
        ),
        migrations.AddField(
            model_name='entry',
            name='marking_version',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='quizzes.problemversion'),
        ),
        migrations.AddField(
            model_name='entry',
            name='version',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='entries', to='quizzes.problemversion'),
        ),
        migrations.CreateModel(
            name='Quiz',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=200)),
                ('instructions', models.TextField(blank=True, max_length=10000)),
                ('kind', models.CharField(choices=[('practice', 'Practice'), ('homework', 'Homework'), ('exam', 'Exam')], default='homework', max_length=8)),
                ('published', models.BooleanField(default=False)),
                ('shuffle', models.BooleanField(default=False, verbose_name='shuffle the problems')),
                ('paper_only', models.BooleanField(default=False, verbose_name='sat on paper only')),
                ('opens_at', models.DateTimeField(blank=True, null=True, verbose_name='opens')),
                ('due_at', models.DateTimeField(blank=True, null=True, verbose_name='due')),
                ('closes_at', models.DateTimeField(blank=True, null=True, verbose_name='closes')),
                ('time_limit', models.PositiveSmallIntegerField(blank=True, null=True, verbose_name='time limit in minutes')),
                ('max_attempts', models.PositiveSmallIntegerField(blank=True, default=1, null=True, verbose_name='attempts')),
                ('counted', models.CharField(choices=[('best', 'The best attempt'), ('latest', 'The latest attempt'), ('first', 'The first attempt'), ('average', 'The average of all attempts')], default='best', max_length=7, verbose_name='the score is')),
                ('late_penalty', models.PositiveSmallIntegerField(default=0, verbose_name='percent off per day late')),
                ('access_code', models.CharField(blank=True, max_length=40)),
                ('checks', models.PositiveSmallIntegerField(default=0, verbose_name='checks per problem before submitting')),
                ('hints', models.BooleanField(default=False, verbose_name='offer hints')),
                ('marks_release', models.CharField(choices=[('on_submit', 'As soon as the student submits'), ('after_close', 'After it has closed for everyone'), ('withheld', 'When I release them')], default='on_submit', max_length=11, verbose_name='students see their marks')),
                ('solutions_release', models.CharField(choices=[('on_submit', 'As soon as the student submits'), ('after_close', 'After it has closed for everyone'), ('withheld', 'When I release them')], default='on_submit', max_length=11, verbose_name='students see keys and solutions')),
                ('marks_released', models.BooleanField(default=False)),
                ('solutions_released', models.BooleanField(default=False)),
                ('edition', models.PositiveIntegerField(default=0)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('course', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='quizzes', to='quizzes.course')),
            ],
            options={
                'verbose_name_plural': 'quizzes',
            },
        ),
        migrations.CreateModel(
            name='Override',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('part', 'Part'), ('total', 'Total'), ('excuse', 'Excuse')], max_length=6)),
                ('part', models.CharField(blank=True, max_length=60)),
                ('points', models.DecimalField(decimal_places=2, max_digits=9, null=True)),
                ('out_of', models.DecimalField(decimal_places=2, max_digits=9, null=True)),
                ('answer', quizzes.models.fields.JSONText(default=str)),
                ('verdict', models.CharField(blank=True, max_length=14)),
                ('reason', models.TextField(blank=True, max_length=2000)),
                ('comment', models.TextField(blank=True, max_length=2000)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('ended_at', models.DateTimeField(null=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('enrollment', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='overrides', to='quizzes.enrollment')),
                ('item', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='overrides', to='quizzes.item')),
                ('quiz', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='overrides', to='quizzes.quiz')),
            ],
        ),
        migrations.AddField(
            model_name='lticolumn',
            name='quiz',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='lti_columns', to='quizzes.quiz'),
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('summary', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('actor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('course', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='audit_entries', to='quizzes.course')),
                ('enrollment', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='audit_entries', to='quizzes.enrollment')),
                ('quiz', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='quizzes.quiz')),
            ],
            options={
                'verbose_name_plural': 'audit entries',
            },
        ),
        migrations.AddField(
            model_name='attempt',
            name='quiz',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='attempts', to='quizzes.quiz'),
        ),
        migrations.CreateModel(
            name='AnswerSheet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('content', models.BinaryField(null=True)),
                ('error', models.TextField(blank=True)),
                ('ignored_columns', quizzes.models.fields.JSONText(default=list)),
                ('confirmed', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='quizzes.job')),
                ('quiz', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='answer_sheets', to='quizzes.quiz')),
            ],
        ),
        migrations.CreateModel(
            name='Analysis',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stamp', models.CharField(blank=True, max_length=64)),
                ('finished_at', models.DateTimeField(null=True)),
                ('course', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='quizzes.course')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='quizzes.job')),
                ('quiz', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='quizzes.quiz')),
            ],
            options={
                'verbose_name_plural': 'analyses',
            },
        ),
        migrations.CreateModel(
            name='Accommodation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('opens_at', models.DateTimeField(blank=True, null=True, verbose_name='opens')),
                ('due_at', models.DateTimeField(blank=True, null=True, verbose_name='due')),
                ('closes_at', models.DateTimeField(blank=True, null=True, verbose_name='closes')),
                ('extra_attempts', models.PositiveSmallIntegerField(default=0)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('enrollment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='accommodations', to='quizzes.enrollment')),
                ('quiz', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='accommodations', to='quizzes.quiz')),
            ],
        ),
        migrations.CreateModel(
            name='Regrade',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('edition', models.PositiveIntegerField()),
                ('base_edition', models.PositiveIntegerField()),
                ('before', models.JSONField()),
                ('after', models.JSONField()),
                ('never_lower', models.BooleanField(default=False)),
                ('reason', models.CharField(blank=True, max_length=300)),
                ('state', models.CharField(choices=[('preview', 'Not applied'), ('applied', 'Applied'), ('undone', 'Undone'), ('discarded', 'Discarded')], default='preview', max_length=9)),
                ('changes', quizzes.models.fields.JSONText(default=list)),
                ('unchanged', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='quizzes.job')),
                ('quiz', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='regrades', to='quizzes.quiz')),
            ],
        ),
        migrations.CreateModel(
            name='Resemblance',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('matches', quizzes.models.fields.JSONText()),
                ('chance', models.FloatField()),
                ('attempt', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='quizzes.attempt')),
                ('source', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='quizzes.attempt')),
            ],
        ),
        migrations.CreateModel(
            name='Save',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.PositiveIntegerField()),
                ('changes', quizzes.models.fields.JSONText()),
                ('outcome', models.CharField(choices=[('counted', 'Counted'), ('stale', 'Refused: newer work was already saved'), ('late', 'Arrived after the end')], default='counted', max_length=7)),
                ('tab', models.CharField(blank=True, max_length=16)),
                ('edits', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('attempt', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='saves', to='quizzes.attempt')),
            ],
        ),
        migrations.CreateModel(
            name='SecondLook',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('part', models.CharField(max_length=60)),
                ('message', models.TextField(max_length=2000)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('reply', models.TextField(blank=True, max_length=2000)),
                ('answered_at', models.DateTimeField(null=True)),
                ('answered_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('item', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='second_looks', to='quizzes.item')),
            ],
        ),
        migrations.CreateModel(
            name='Section',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('course', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sections', to='quizzes.course')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.AddField(
            model_name='enrollment',
            name='assisted_sections',
            field=models.ManyToManyField(blank=True, related_name='assistants', to='quizzes.section'),
        ),
        migrations.AddField(
            model_name='enrollment',
            name='section',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='students', to='quizzes.section'),
        ),
        migrations.CreateModel(
            name='SheetRow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('revision', models.PositiveIntegerField()),
                ('outcome', models.CharField(choices=[('new', 'New'), ('changed', 'Changed'), ('same', 'Same'), ('empty', 'Empty'), ('faulty', 'Faulty'), ('overtaken', 'Overtaken')], max_length=9)),
                ('changes', quizzes.models.fields.JSONText()),
                ('notes', quizzes.models.fields.JSONText()),
                ('attempt', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='quizzes.attempt')),
                ('sheet', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rows', to='quizzes.answersheet')),
            ],
        ),
        migrations.CreateModel(
            name='Slot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveSmallIntegerField()),
                ('pick', models.PositiveSmallIntegerField(default=1)),
                ('points', models.DecimalField(decimal_places=2, max_digits=6, verbose_name='points per problem')),
                ('treatment', models.CharField(choices=[('marked', 'Marked as usual'), ('dropped', 'Dropped from the quiz'), ('credited', 'Full credit for everyone')], default='marked', max_length=8)),
                ('quiz', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='slots', to='quizzes.quiz')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.AddField(
            model_name='entry',
            name='slot',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='quizzes.slot'),
        ),
        migrations.CreateModel(
            name='Strike',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=64)),
                ('expires_at', models.DateTimeField(db_index=True)),
            ],
            options={
                'indexes': [models.Index(fields=['key', 'expires_at'], name='strikes_by_key')],
            },
        ),
        migrations.CreateModel(
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token_key', models.CharField(db_index=True, max_length=25)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('expiry', models.DateTimeField(blank=True, null=True)),
                ('digest', models.CharField(max_length=128, unique=True)),
                ('name', models.CharField(blank=True, max_length=100)),
                ('read_only', models.BooleanField(default=False)),
                ('last_used_on', models.DateField(null=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='auth_token_set', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Grade',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('edition', models.PositiveIntegerField()),
                ('points', models.DecimalField(decimal_places=2, max_digits=9)),
                ('marks', quizzes.models.fields.JSONText()),
                ('parts_for_staff', models.PositiveSmallIntegerField(default=0)),
                ('superseded', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('attempt', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='grades', to='quizzes.attempt')),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('superseded', False)), fields=('attempt', 'edition'), name='graded_once')],
            },
        ),
        migrations.AddConstraint(
            model_name='item',
            constraint=models.UniqueConstraint(fields=('attempt', 'position'), name='one_item_per_position'),
        ),
        migrations.AddIndex(
            model_name='job',
            index=models.Index(fields=['state', 'available_at'], name='jobs_owed'),
        ),
        migrations.AddConstraint(
            model_name='ltimember',
            constraint=models.UniqueConstraint(fields=('link', 'subject'), name='one_seat_per_subject'),
        ),
        migrations.AddConstraint(
            model_name='ltilink',
            constraint=models.UniqueConstraint(fields=('platform', 'deployment_id', 'context_id'), name='one_course_per_context'),
        ),
        migrations.AddConstraint(
            model_name='ltiidentity',
            constraint=models.UniqueConstraint(fields=('platform', 'subject'), name='one_account_per_subject'),
        ),
        migrations.AddConstraint(
            model_name='ltiidentity',
            constraint=models.UniqueConstraint(fields=('platform', 'user'), name='one_subject_per_account'),
        ),
        migrations.AddConstraint(
            model_name='ltiscore',
            constraint=models.UniqueConstraint(fields=('column', 'member'), name='one_score_per_column'),
        ),
        migrations.AddConstraint(
            model_name='problemversion',
            constraint=models.UniqueConstraint(fields=('problem', 'number'), name='one_version_per_number'),
        ),
        migrations.AddConstraint(
            model_name='override',
            constraint=models.UniqueConstraint(condition=models.Q(('ended_at', None)), fields=('item', 'part'), name='one_override_per_part'),
        ),
        migrations.AddConstraint(
            model_name='override',
            constraint=models.UniqueConstraint(condition=models.Q(('ended_at', None), ('item', None)), fields=('enrollment', 'quiz'), name='one_override_per_score'),
        ),
        migrations.AddConstraint(
            model_name='lticolumn',
            constraint=models.UniqueConstraint(fields=('link', 'url'), name='one_quiz_per_column'),
        ),
        migrations.AddIndex(
            model_name='attempt',
            index=models.Index(fields=['state', 'deadline'], name='attempts_by_state'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.UniqueConstraint(condition=models.Q(('state', 'open')), fields=('enrollment', 'quiz'), name='one_open_attempt'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.UniqueConstraint(fields=('enrollment', 'quiz', 'number'), name='one_attempt_per_number'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.UniqueConstraint(condition=models.Q(('paper_code', ''), _negated=True), fields=('quiz', 'paper_code'), name='one_paper_per_code'),
        ),
        migrations.AddConstraint(
            model_name='analysis',
            constraint=models.UniqueConstraint(condition=models.Q(('quiz', None)), fields=('course',), name='one_class_analysis'),
        ),
        migrations.AddConstraint(
            model_name='accommodation',
            constraint=models.UniqueConstraint(fields=('quiz', 'enrollment'), name='one_accommodation'),
        ),
        migrations.AddConstraint(
            model_name='regrade',
            constraint=models.UniqueConstraint(fields=('quiz', 'edition'), name='one_regrade_per_edition'),
        ),
        migrations.AddConstraint(
            model_name='secondlook',
            constraint=models.UniqueConstraint(fields=('item', 'part'), name='one_second_look_per_part'),
        ),
        migrations.AddConstraint(
            model_name='section',
            constraint=models.UniqueConstraint(fields=('course', 'name'), name='one_section_per_name'),
        ),
        migrations.AddIndex(
            model_name='enrollment',
            index=models.Index(fields=['course', 'family_name', 'given_name'], name='seats_by_name'),
        ),
        migrations.AddConstraint(
            model_name='enrollment',
            constraint=models.UniqueConstraint(fields=('course', 'user'), name='one_seat_per_user'),
        ),
    ]
