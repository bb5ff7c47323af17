package existing

import (
	"os"

	corev1 "k8s.io/api/core/v1"
)

// ownPodVariable has the UID of the pod that we run in, from the downward API. Unlike a name, that fits no pod of another cluster.
const ownPodVariable = "SHAKEDOWN_POD_UID"

func runsUs(pod corev1.Pod) bool {
	own := os.Getenv(ownPodVariable)
	return own != "" && string(pod.UID) == own
}
