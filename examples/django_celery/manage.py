"""A shop on Django and Celery: a receipt is sent once its order is committed, five a second at most.

export REDIS_URL=redis://localhost:6379/0
python manage.py migrate --run-syncdb
celery -A shop worker &
python manage.py runserver
curl -d email=ada@example.com localhost:8000/orders
curl localhost:8000/orders/1

The dashboard is for staff: run `python manage.py createsuperuser`, and open
http://localhost:8000/admin/login/?next=/admin/later/
"""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
    execute_from_command_line()
