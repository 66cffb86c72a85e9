from django.contrib import admin
from django.db import transaction
from django.db.models import F
from django.forms import modelform_factory
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import include, path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from later_celery import defer
from later_plugins.dashboard import Dashboard
from later_plugins.web import after_response

from .models import Order
from .tasks import send_receipt

OrderForm = modelform_factory(Order, fields=["email"])


@require_POST
@transaction.atomic
def place(request):
    form = OrderForm(request.POST)
    if not form.is_valid():
        return JsonResponse(form.errors, status=400)
    order = form.save()
    job = defer(send_receipt.s(order.id), on_commit=True)  # so the worker is sure to find the row
    return JsonResponse({"order": order.id, "job": job.id}, status=201)


def show(request, order_id):
    order = get_object_or_404(Order, id=order_id)
    after_response(Order.objects.filter(id=order_id).update, views=F("views") + 1)  # a lost count would not matter
    return JsonResponse({"receipt_sent": order.receipt_sent, "views": order.views})


dashboard = Dashboard(authorize=lambda request: "operate" if request.user.is_staff else None)

urlpatterns = [
    path("orders", csrf_exempt(place)),
    path("orders/<int:order_id>", show),
    path("admin/later/", include(dashboard.django_urls)),
    path("admin/", admin.site.urls),
]
