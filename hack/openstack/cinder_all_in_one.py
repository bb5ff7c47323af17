"""Runs Cinder's API, scheduler and back ends in one process, the only place where its fake message bus works."""

import eventlet

eventlet.monkey_patch()

import sys

from cinder import objects

objects.register_all()

from cinder import coordination, rpc, service
from cinder.common import config
from cinder.db import migration
from oslo_log import log

config.CONF(sys.argv[1:], project="cinder")
log.setup(config.CONF, "cinder")
migration.db_sync()
rpc.init(config.CONF)
coordination.COORDINATOR.start()

service.Service.create(binary="cinder-scheduler").start()
for backend in config.CONF.enabled_backends:
    service.Service.create(host=f"{config.CONF.host}@{backend}", service_name=backend, binary="cinder-volume").start()

# Last, so that an answer from it means that the rest has started.
service.WSGIService("osapi_volume").start()
eventlet.Event().wait()
