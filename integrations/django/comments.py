"""Comments that modsift moderates. Copy this to comments/models.py, and include it in urls.py."""

import os

import requests
from django.conf import settings
from django.db import models
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from standardwebhooks import Webhook, WebhookVerificationError

URL, HEADERS = os.environ["MODSIFT_URL"], {"Authorization": f"Bearer {os.environ['MODSIFT_SITE_KEY']}"}


class Comment(models.Model):
    author = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    text = models.TextField()
    action = models.TextField(default="unjudged")  # Show a comment only if this is "allow".
    notice = models.TextField(default="Your comment is held until it has been checked.")

    def judge(self) -> bool:
        """Do what modsift says now, and return whether it answered. A repeat is safe."""
        body = {"text": self.text, "author": self.author.get_username()}
        try:
            reply = requests.put(f"{URL}/v1/comments/{self.id}", json=body, headers=HEADERS, timeout=3)
            reply.raise_for_status()
        except requests.RequestException:
            return False
        unchanged = Comment.objects.filter(id=self.id, action=self.action)  # or a late reply would win
        return bool(unchanged.update(action=reply.json()["action"], notice=reply.json()["statement"]))


def post(request: HttpRequest) -> HttpResponse:
    if not (request.user.is_authenticated and 0 < len(request.POST.get("text", "").strip()) <= 10_000):
        return HttpResponse("Sign in, and post up to 10,000 characters.", status=400)
    comment = Comment.objects.create(author=request.user, text=request.POST["text"])
    # Those that came while modsift was down follow this one, for as long as it answers.
    all(each.judge() for each in Comment.objects.filter(action="unjudged").order_by("-id")[:10])
    return redirect(f"{comment.id}/")


def notice(request: HttpRequest, id: int) -> HttpResponse:
    comment = get_object_or_404(Comment, id=id, author=request.user.pk)
    return JsonResponse({"action": comment.action, "notice": comment.notice})


def webhook(request: HttpRequest) -> HttpResponse:
    try:
        message = Webhook(os.environ["MODSIFT_WEBHOOK_SECRET"]).verify(request.body, dict(request.headers))
    except (WebhookVerificationError, ValueError):
        return HttpResponse(status=401)
    id = message["data"].get("id") or ""  # An alert has none.
    comments = Comment.objects.filter(id=id) if id.isdecimal() else []
    return HttpResponse(status=204 if all(each.judge() for each in comments) else 503)


urlpatterns = [path("", post), path("<int:id>/", notice), path("webhook", csrf_exempt(webhook))]
