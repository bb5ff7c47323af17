package poddefaults

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// defaultResources is, in thousandths, what a container gets where it says nothing. A quota admits only pods that state all four.
var defaultResources = []struct {
	name           corev1.ResourceName
	request, limit int64
	format         resource.Format
}{
	{corev1.ResourceCPU, 10, 100, resource.DecimalSI},
	{corev1.ResourceMemory, 1000 * 16 << 20, 1000 * 64 << 20, resource.BinarySI},
}

// fit states a request and a limit for CPU and memory, inside the ranges. It never lowers a request
// that the spec made, which may be its very point: admission then refuses the pod, and says why.
func fit(resources *corev1.ResourceRequirements, ranges []corev1.LimitRangeItem) {
	for _, usual := range defaultResources {
		least, most, ratio := bounds(usual.name, ranges)
		asked, capped := milli(resources.Requests, usual.name), milli(resources.Limits, usual.name)
		request := max(least, cmp.Or(asked, min(cmp.Or(capped, usual.request), most)))
		limit := max(request, min(cmp.Or(capped, usual.limit), most))
		if ratio > 0 {
			limit = min(limit, request*(ratio/1000)) // a whole multiple stays a whole number of bytes
		}
		set(&resources.Limits, usual.name, resource.NewMilliQuantity(limit, usual.format))
		// A limit alone is left alone, for the API server to copy.
		if asked > 0 || capped == 0 {
			set(&resources.Requests, usual.name, resource.NewMilliQuantity(request, usual.format))
		}
	}
}

// bounds takes a pod's range for its container's too, since our pods run one at a time. A ratio of 0 is none.
func bounds(name corev1.ResourceName, ranges []corev1.LimitRangeItem) (least, most, ratio int64) {
	most = resource.MaxMilliValue
	for _, item := range ranges {
		if item.Type != corev1.LimitTypeContainer && item.Type != corev1.LimitTypePod {
			continue
		}
		least, most = max(least, milli(item.Min, name)), min(most, cmp.Or(milli(item.Max, name), most))
		if own := milli(item.MaxLimitRequestRatio, name); own > 0 {
			ratio = min(own, cmp.Or(ratio, own))
		}
	}
	return least, most, ratio
}

func milli(list corev1.ResourceList, name corev1.ResourceName) int64 {
	return list.Name(name, resource.DecimalSI).MilliValue()
}

func set(list *corev1.ResourceList, name corev1.ResourceName, amount *resource.Quantity) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = *amount
}
