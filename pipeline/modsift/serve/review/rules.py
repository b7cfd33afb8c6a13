"""The routes on which moderators read a community's rules, and admins try and change them."""

from fastapi import APIRouter

from modsift.queue.store.rules import rules_at
from modsift.rules.book import Rules
from modsift.serve.review.queue import ReviewQueue
from modsift.serve.review.routes import Moderator
from modsift.serve.service import Service


def rule_routes(service: Service, queue: ReviewQueue) -> APIRouter:
    router = APIRouter(tags=["review"])

    @router.get("/v1/review/rules")
    def rules(_: Moderator) -> Rules:
        """The rules in force."""
        with queue.database.reading() as connection:
            return rules_at(connection, queue.endpoints[0].community)

    return router
