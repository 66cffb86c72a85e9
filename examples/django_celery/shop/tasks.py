from celery import shared_task

from later_celery import waiting_room

from .models import Order


@shared_task
@waiting_room(times=5, period="1s")
def send_receipt(order_id):
    order = Order.objects.get(id=order_id)
    print(f"a receipt for order {order.id} goes to {order.email}")
    Order.objects.filter(id=order_id).update(receipt_sent=True)
