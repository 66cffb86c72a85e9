from django.urls import path

urlpatterns = []


def route(view):
    urlpatterns[:] = [path("", view)]
