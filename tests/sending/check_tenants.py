"""tenant-schemas-celery, with a stand-in for the schema that django-tenants keeps on a PostgreSQL connection."""

from types import SimpleNamespace

from celery import signals
from tenant_schemas_celery import app as tenant_app
from tenant_schemas_celery import task as tenant_task

from later_celery import call

from .conftest import WAYS

signals.task_prerun.disconnect(dispatch_uid="tenant_schemas_switch_schema")
signals.task_postrun.disconnect(dispatch_uid="tenant_schemas_restore_schema")
connection = tenant_app.connection = tenant_task.connection = SimpleNamespace(schema_name="public")
app = tenant_app.CeleryApp("shop", broker="memory://")
schemas = []


@app.task(bind=True)
def note(self, *args):
    schemas.append(tenant_app.get_schema_name_from_task(self, {}))


def test_a_job_runs_in_its_senders_schema(later, send):
    schemas.clear()
    connection.schema_name = "north"
    WAYS[send.way](call(note))
    connection.schema_name = "public"
    later.advance("1h")
    assert schemas == ["public" if send.way in ("every", "subscriber") else "north"]
