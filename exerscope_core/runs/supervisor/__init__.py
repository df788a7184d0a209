"""The small process that stands between ReMind and a child, outside the child's boundary.

It confines the child before `exec`, decides the system calls that a filter cannot, and ends the
child's whole group when ReMind asks or dies. It starts for every child, so it imports little, and
nothing but the standard library.
"""
