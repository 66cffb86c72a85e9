import pytest
from celery import Celery

from later_celery.host import host_of
from later_plugins import configure
from later_plugins.runtime.brokers import renamed


@pytest.fixture
def name(tmp_path):
    configure(store=tmp_path / "later.sqlite3")

    def name(url, **options):
        app = Celery(broker=url, broker_transport_options=options, set_as_current=False)
        return host_of(app).broker

    return name


@pytest.mark.parametrize(
    ("url", "stored"),
    [
        ("amqp://app:secret@Rabbit/shop", "amqp://rabbit:5672/shop"),
        ("amqp://b;amqp://a", "amqp://a:5672/"),
        ("redis://:secret@b/1;redis://a/1", "redis://b:6379/1"),
        ("sqla+sqlite:///a:b@c.db", "sql://sqla+sqlite:///a:b@c.db:0/"),
        ("sqla+postgresql://app@db:5432/jobs?sslkey=a@b", "sql://sqla+postgresql://app@db:5432/jobs?sslkey=a@b:0/"),
    ],
)
def test_a_name_that_held_no_secret_stays_as_it_was_stored(name, url, stored):
    assert name(url) == renamed(f"celery:{stored}", "celery:other") == f"celery:{stored}"


@pytest.mark.parametrize("password", ["ZZ", "77", "ZZ@ZZ", "ZZ/ZZ", "ZZ?a=ZZ", "ZZ:ZZ", "ZZ|ZZ"])
@pytest.mark.parametrize(
    ("url", "place"),
    [
        ("postgresql://app:{}@db:5432/jobs?a=b", "postgresql://db:5432/jobs?a=b"),
        ("postgresql://db/jobs?password={}&a=b", "postgresql://db/jobs?a=b"),
        ("postgresql://app:{0}@db/jobs?sslpassword={0}", "postgresql://db/jobs"),
        ("mssql:///?odbc_connect=Server%3Ddb%3BPWD%3D{}%3BA%3Db", "mssql:///?odbc_connect=server=db;a=b"),
    ],
)
def test_a_password_is_no_part_of_a_name_and_stored_jobs_are_found_again(name, url, place, password):
    url = f"sqla+{url.format(password)}"
    stored = f"celery:sql://{url.lower()}:0/".replace("|", "%7C")
    assert name(url) == renamed(stored, "celery:other") == f"celery:sql://sqla+{place}:0/"


@pytest.mark.parametrize(
    ("driver", "url", "place"),
    [
        ("mongodb", "mongodb://app:zz@a:1,b:2/jobs?replicaset=r", "mongodb://a:1,b:2/jobs?replicaset=r"),
        ("mongodb", "mongodb://a:1,b:2/jobs?appname=a@b", "mongodb://a:1,b:2/jobs?appname=a@b"),
        ("mongodb", "mongodb+srv://a/?authmechanismproperties=aws_session_token:zz", "mongodb+srv://a/"),
        ("N/A", "azureservicebus://policy:zz/zz=@shop", "azureservicebus://shop"),
        ("N/A", "azureservicebus://defaultazurecredential@shop", "azureservicebus://defaultazurecredential@shop"),
        ("N/A", "azurestoragequeues://zz/zz==@https://shop/", "azurestoragequeues://https://shop/"),
        ("N/A", "azurestoragequeues://sv=1&sig=zz@https://shop/", "azurestoragequeues://https://shop/"),
    ],
)
def test_the_other_transports_that_read_their_own_urls(driver, url, place):
    assert renamed(f"celery:{driver}://{url}:None/", "celery:other") == f"celery:{driver}://{place}:None/"


def test_sqs_brokers_differ_by_region_and_prefix_and_each_adopts_the_old_name(name, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")
    names = [
        name("sqs://"),
        name("sqs://", region="us-east-1"),
        name("sqs://", queue_name_prefix="staging-"),
        name("sqs://", predefined_queues={"a": {"url": "https://sqs.example/1/a"}}),
    ]
    assert len(set(names)) == 4
    assert name("sqs://key:secret@", region="eu-west-1") == names[0]
    assert [renamed("celery:sqs://localhost:None/", one) for one in names] == names
    assert renamed(names[1], names[0]) == names[1]
